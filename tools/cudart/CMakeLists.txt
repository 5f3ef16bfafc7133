add_subdirectory(server)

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
if(cuda_version GREATER_EQUAL 12000)
  add_subdirectory(client)
else()
  message(STATUS "No headers of CUDA 12 or later: this warpsim will run launch files and traces, but not CUDA programs")
endif()
