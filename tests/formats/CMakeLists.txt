warmstart_test(formats INTERNAL circuits.c compression.c main.c refusals.c weights.c)
