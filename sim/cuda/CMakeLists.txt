warpsim_part(sim_cuda PkgConfig::lz4 PkgConfig::zstd ${CMAKE_DL_LIBS})
warpsim_optimize(sim_cuda warm)
