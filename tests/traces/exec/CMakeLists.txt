warpsim_tests(traces_exec_tests hwy::hwy)
target_compile_options(traces_exec_tests PRIVATE -fopenmp-simd)
