warpsim_part(traces_formats LibLZMA::LibLZMA PkgConfig::zstd nlohmann_json::nlohmann_json tomlplusplus::tomlplusplus)
