#error the CPU back end does not support cuRAND
