warpsim_part(traces_sass PkgConfig::elf Boost::headers)
warpsim_optimize(traces_sass warm)
