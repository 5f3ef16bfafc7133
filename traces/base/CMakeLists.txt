warpsim_part(traces_base ICU::i18n ICU::uc LibLZMA::LibLZMA PkgConfig::elf PkgConfig::minizip tomlplusplus::tomlplusplus ${WARPSIM_LIBCSV})
