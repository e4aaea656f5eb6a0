# What a circuit answers on the host, with no plan.
foreach(name check count saved xgcf)
    warmstart_test(circuit_${name} INTERNAL ${name}.c)
    target_link_libraries(test_circuit_${name} PRIVATE circuit_test_support)
endforeach()

warmstart_test(circuit_faults INTERNAL faults.c ../kernel/faults.c)
foreach(call open mkdir rename pread write calloc realloc posix_memalign)
    target_link_options(test_circuit_faults PRIVATE -Wl,--wrap=${call})
endforeach()
