warmstart_test(soak soak.c LIBRARIES conformance_fixture ${CMAKE_DL_LIBS})
