add_library(circuit_test_support STATIC batch.c caches.c engines.c enumerate.c formula.c rows.c
            xgcf_slot.c)
target_include_directories(circuit_test_support PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(circuit_test_support PUBLIC test_support warmstart_static)

foreach(name assignments builder cache_batches cache_slots cache_store cache_tables choices compact
             contract plans properties reference stored upstream waiting)
    warmstart_test(circuit_${name} INTERNAL ${name}.c)
    target_link_libraries(test_circuit_${name} PRIVATE circuit_test_support)
endforeach()

if(COMMAND circuit_shaders)
    foreach(name spirv_limits spirv_maths)
        warmstart_test(circuit_${name} INTERNAL ${name}.c)
        target_link_libraries(test_circuit_${name} PRIVATE circuit_test_support)
    endforeach()
    target_link_libraries(test_circuit_spirv_limits PRIVATE test_allocation_faults)
    circuit_shaders(test_circuit_spirv_maths maths.comp)
    target_include_directories(test_circuit_spirv_maths PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
endif()
