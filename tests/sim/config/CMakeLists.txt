warpsim_tests(config_tests)
