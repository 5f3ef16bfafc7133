warpsim_tests(formats_tests LibLZMA::LibLZMA PkgConfig::zstd)
