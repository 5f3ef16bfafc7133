warpsim_tests(stream_tests)
