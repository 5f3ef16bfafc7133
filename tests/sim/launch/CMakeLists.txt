warpsim_tests(launch_tests)
