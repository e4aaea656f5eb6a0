warmstart_test(backlog backlog.c LIBRARIES conformance_fixture)
warmstart_test(soak soak.c LIBRARIES conformance_fixture ${CMAKE_DL_LIBS})
