# Only the stand-in runtime needs CUDA's headers. A toolkit that pip or conda installed is found through its nvcc.
find_program(WARPSIM_NVCC nvcc HINTS ENV CUDA_HOME PATH_SUFFIXES bin PATHS /usr/local/cuda)
if(WARPSIM_NVCC)
  file(REAL_PATH ${WARPSIM_NVCC} toolkit)
  cmake_path(GET toolkit PARENT_PATH toolkit)
  cmake_path(GET toolkit PARENT_PATH toolkit)
  file(GLOB toolkit_targets ${toolkit}/targets/*)
endif()
find_path(WARPSIM_CUDA_INCLUDE cuda_runtime_api.h
          HINTS ENV CUDA_HOME ${toolkit} ${toolkit_targets} PATH_SUFFIXES include PATHS /usr/local/cuda)

set(cuda_version 0)
if(WARPSIM_CUDA_INCLUDE AND EXISTS ${WARPSIM_CUDA_INCLUDE}/crt/host_defines.h)
  file(STRINGS ${WARPSIM_CUDA_INCLUDE}/cuda_runtime_api.h cuda_version REGEX "^#define CUDART_VERSION")
  string(REGEX MATCH "[0-9]+" cuda_version "${cuda_version}")
endif()

# warpsim_stand_in(TARGET FILE_NAME SOURCES...): a library that lives in the user's process, and so links nothing of
# warpsim's. They all sit in one folder, where only the loader of a program that warpsim serves looks. An old-style
# RPATH lets a program's own decide which C++ library they get.
function(warpsim_stand_in target file_name)
  add_library(${target} SHARED ${ARGN})
  warpsim_unity(${target})
  target_include_directories(${target} SYSTEM PUBLIC ${WARPSIM_CUDA_INCLUDE})
  target_link_libraries(${target} PUBLIC warpsim_headers)
  target_compile_options(${target} PRIVATE -fno-sanitize=all $<$<NOT:$<CONFIG:Debug>>:-O1>)
  target_link_options(${target} PRIVATE -fno-sanitize=all LINKER:-Bsymbolic,--no-undefined,--disable-new-dtags,-z,nodelete)
  set_target_properties(${target} PROPERTIES PREFIX "" OUTPUT_NAME ${file_name} SUFFIX "" INSTALL_RPATH $ORIGIN
                        BUILD_WITH_INSTALL_RPATH ON LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/warpsim-cudart)
  add_dependencies(cudart ${target})
endfunction()

# warpsim_exports(TARGET VERSION PATTERNS): hides every other symbol. VERSION may be "".
function(warpsim_exports target version patterns)
  set(script ${CMAKE_CURRENT_BINARY_DIR}/${target}.map)
  file(CONFIGURE OUTPUT ${script} CONTENT "${version} { global: ${patterns}; local: *; };\n")
  target_link_options(${target} PRIVATE LINKER:--version-script=${script})
endfunction()

if(cuda_version GREATER_EQUAL 12000)
  add_custom_target(cudart)
  add_dependencies(warpsim_library cudart)
  add_subdirectory(client)
  add_subdirectory(loader)
  add_subdirectory(clock)
else()
  message(STATUS "No headers of CUDA 12 or later: this warpsim will run launch files and traces, but not CUDA programs")
endif()
