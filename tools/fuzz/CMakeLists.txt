add_library(tools_fuzz OBJECT EXCLUDE_FROM_ALL seeds.cpp targets.cpp)
target_link_libraries(tools_fuzz PUBLIC warpsim_headers fmt::fmt PkgConfig::zstd)

# The fuzzer holds the parsers alone, which take a third of the time to compile that the whole library does.
if(CMAKE_CXX_FLAGS MATCHES "fuzzer")
  set(root ${PROJECT_SOURCE_DIR})
  set(server ${root}/sim/cuda)
  file(GLOB parsers CONFIGURE_DEPENDS ${root}/traces/ptx/*.cpp ${root}/traces/ptx/parser/*.cpp ${root}/tools/validate/profile/*.cpp)
  add_executable(warpsim_fuzzer EXCLUDE_FROM_ALL main.cpp ${parsers} ${server}/fatbin.cpp ${server}/ptx_link.cpp)
  target_link_libraries(warpsim_fuzzer PRIVATE tools_fuzz traces_formats traces_sass traces_isa traces_stream traces_base Boost::headers PkgConfig::elf PkgConfig::lz4)
  target_link_options(warpsim_fuzzer PRIVATE -fsanitize=fuzzer)
endif()
