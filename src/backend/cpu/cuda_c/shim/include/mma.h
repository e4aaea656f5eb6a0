#error the CPU back end does not support tensor cores (wmma)
