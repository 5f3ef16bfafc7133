# The capturing side. It also builds alone, on the machine that has the card:
#
#   cmake -S tools/capture -B build-capture && cmake --build build-capture
cmake_minimum_required(VERSION 3.20)
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  project(warpsim_capture CXX)
  include(GNUInstallDirs)
  add_compile_options(-O2)
  set(needed REQUIRED)
endif()

find_program(WARPSIM_NVCC nvcc HINTS ENV CUDA_HOME PATH_SUFFIXES bin PATHS /usr/local/cuda)
set(toolkits $ENV{CUDA_HOME} /usr/local/cuda)
if(WARPSIM_NVCC)
  file(REAL_PATH ${WARPSIM_NVCC} nvcc)
  cmake_path(SET toolkit NORMALIZE ${nvcc}/../..)
  file(GLOB targets ${toolkit}/targets/*)
  list(PREPEND toolkits ${toolkit} ${targets})
endif()
find_path(WARPSIM_DRIVER_INCLUDE cuda.h HINTS ${toolkits} PATH_SUFFIXES include ${needed})
find_path(WARPSIM_NVTX_INCLUDE nvtx3/nvToolsExt.h HINTS ${toolkits} PATH_SUFFIXES include ${needed})
find_path(WARPSIM_CUPTI_INCLUDE cupti.h HINTS ${toolkits} PATH_SUFFIXES include extras/CUPTI/include ${needed})
find_library(WARPSIM_CUPTI cupti HINTS ${toolkits} PATH_SUFFIXES lib lib64 extras/CUPTI/lib64 ${needed})
find_library(WARPSIM_DRIVER cuda HINTS ${toolkits} PATH_SUFFIXES lib/stubs lib64/stubs ${needed})
find_path(WARPSIM_ZSTD_INCLUDE zstd.h ${needed})
find_library(WARPSIM_ZSTD zstd ${needed})
if(NOT (WARPSIM_DRIVER_INCLUDE AND WARPSIM_NVTX_INCLUDE AND WARPSIM_CUPTI_INCLUDE AND WARPSIM_CUPTI AND WARPSIM_DRIVER))
  message(STATUS "No CUPTI or NVTX: this warpsim will replay captures, but not make them")
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(tools_capture OBJECT ${sources})
set_target_properties(tools_capture PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0 POSITION_INDEPENDENT_CODE ON
                                               CXX_VISIBILITY_PRESET hidden)
target_compile_features(tools_capture PUBLIC cxx_std_20)
target_compile_options(tools_capture PRIVATE -fno-sanitize=all)
target_include_directories(tools_capture PUBLIC ../..)
target_include_directories(tools_capture SYSTEM PUBLIC ${WARPSIM_DRIVER_INCLUDE} ${WARPSIM_CUPTI_INCLUDE}
                                                       ${WARPSIM_NVTX_INCLUDE} ${WARPSIM_ZSTD_INCLUDE})
target_link_libraries(tools_capture PUBLIC ${WARPSIM_ZSTD})

# The script finds the library beside itself.
set(folder ${CMAKE_BINARY_DIR}/warpsim-capture)
add_library(warpsim_capture MODULE)
target_link_libraries(warpsim_capture PRIVATE tools_capture ${WARPSIM_CUPTI} ${WARPSIM_DRIVER})
target_link_options(warpsim_capture PRIVATE -fno-sanitize=all)
cmake_path(GET WARPSIM_CUPTI PARENT_PATH cupti_folder)
set_target_properties(warpsim_capture PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${folder} BUILD_WITH_INSTALL_RPATH ON
                                                 INSTALL_RPATH ${cupti_folder})
configure_file(capture ${folder}/capture COPYONLY)
include(GNUInstallDirs)
install(TARGETS warpsim_capture LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/warpsim-capture)
install(PROGRAMS capture DESTINATION ${CMAKE_INSTALL_LIBDIR}/warpsim-capture)
