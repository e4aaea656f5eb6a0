warmstart_test(optimiser INTERNAL main.c fixture.c ../conformance/suite.c
    fusion.c
    property.c
    ptx.c)
