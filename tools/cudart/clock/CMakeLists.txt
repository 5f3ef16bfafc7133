# Preloaded into programs, where it takes the place of the C library's clocks. It needs nothing but that library, so
# a program that brings its own C++ library still gets that one.
add_library(warpsim-clock MODULE clocks.cpp deadlines.cpp)
target_link_libraries(warpsim-clock PRIVATE warpsim_headers ${CMAKE_DL_LIBS})
target_compile_options(warpsim-clock PRIVATE -fno-sanitize=all -fno-exceptions -fno-threadsafe-statics
                                             -ftls-model=initial-exec)
target_link_options(warpsim-clock PRIVATE -fno-sanitize=all LINKER:--as-needed LINKER:--no-undefined)
set_target_properties(warpsim-clock PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/warpsim-cudart)
add_dependencies(cudart warpsim-clock)
