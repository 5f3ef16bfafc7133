warpsim_tests(tools_cudart_tests warpsim_program_support PkgConfig::lz4 PkgConfig::zstd)
