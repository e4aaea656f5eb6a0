#error the CPU back end does not support 8-, 6- and 4-bit floats
