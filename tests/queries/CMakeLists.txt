# What a circuit answers on the host, with no plan.
foreach(name check count saved xgcf)
    warmstart_test(circuit_${name} INTERNAL ${name}.c)
    target_link_libraries(test_circuit_${name} PRIVATE circuit_test_support)
endforeach()
