#error the CPU back end does not support asynchronous copies
