add_library(circuit_test_support STATIC batch.c caches.c engines.c enumerate.c formula.c rows.c)
target_include_directories(circuit_test_support PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(circuit_test_support PUBLIC test_support warmstart_static)

foreach(name assignments builder cache_batches cache_slots contract plans properties reference)
    warmstart_test(circuit_${name} INTERNAL ${name}.c)
    target_link_libraries(test_circuit_${name} PRIVATE circuit_test_support)
endforeach()

if(TARGET circuit_shaders)
    warmstart_test(circuit_spirv INTERNAL spirv.c)
    target_link_libraries(test_circuit_spirv PRIVATE circuit_test_support)
endif()
