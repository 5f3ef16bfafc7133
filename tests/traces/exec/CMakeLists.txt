warpsim_tests(traces_exec_tests)
target_compile_options(traces_exec_tests PRIVATE -fopenmp-simd)
