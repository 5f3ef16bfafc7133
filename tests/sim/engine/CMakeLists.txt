warpsim_tests(engine_tests)
