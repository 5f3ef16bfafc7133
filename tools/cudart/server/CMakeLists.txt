warpsim_part(tools_cudart_server PkgConfig::lz4 PkgConfig::zstd ${CMAKE_DL_LIBS})
target_sources(tools_cudart_server PRIVATE ../protocol/channel.cpp)
