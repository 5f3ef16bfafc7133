# The stand-ins for cuBLAS, cuBLASLt and cuRAND. They sit beside the stand-in runtime, and need nvcc for their kernels.
if(NOT TARGET cudart OR NOT WARPSIM_NVCC)
  return()
endif()

# warpsim_kernel_objects(FOLDER KERNELS...): the code of a folder, with the kernels of each FILE:TARGET built in. They
# are kept as PTX, which is quick to build and suits every simulated GPU.
function(warpsim_kernel_objects folder)
  set(name tools_libraries_${folder})
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp common/*.cpp)
  add_library(${name} OBJECT ${sources})
  warpsim_unity(${name})
  target_include_directories(${name} SYSTEM PRIVATE ${WARPSIM_CUDA_INCLUDE})
  target_link_libraries(${name} PRIVATE warpsim_headers)
  target_compile_options(${name} PRIVATE -fno-sanitize=all $<$<NOT:$<CONFIG:Debug>>:-O1>)

  foreach(kernels ${ARGN})
    string(REGEX MATCH "(.*/)?(.*):(.*)" _ ${kernels})
    set(stem ${CMAKE_MATCH_2})
    set(source ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/${CMAKE_MATCH_1}${stem}.cu)
    add_custom_command(
      OUTPUT ${stem}.cpp
      COMMAND ${WARPSIM_NVCC} -std=c++17 --expt-relaxed-constexpr -lineinfo -I${PROJECT_SOURCE_DIR} -fatbin
              -gencode=arch=compute_${CMAKE_MATCH_3},code=compute_${CMAKE_MATCH_3} -MD -MF ${stem}.d
              -MT ${CMAKE_CURRENT_BINARY_DIR}/${stem}.cpp ${source} -o ${stem}.fatbin
      COMMAND ${CMAKE_COMMAND} -DNAME=${stem} -P ${PROJECT_SOURCE_DIR}/cmake/embed_fatbin.cmake
      DEPENDS ${source} ${PROJECT_SOURCE_DIR}/cmake/embed_fatbin.cmake
      DEPFILE ${stem}.d
      VERBATIM)
    target_sources(${name} PRIVATE ${stem}.cpp)
  endforeach()
endfunction()

warpsim_kernel_objects(blas kernels/gemv:75 kernels/plain_gemm:75 kernels/vectors:75 kernels/mma_gemm:80
                         kernels/wgmma_gemm:90a)
warpsim_kernel_objects(random generators:75)

# warpsim_library_stand_in(NAME MAJOR FOLDER SYMBOLS [SOURCES...]): libNAME.so.MAJOR, whose symbols have the real one's
# version.
function(warpsim_library_stand_in name major folder symbols)
  warpsim_stand_in(${name}${major} lib${name}.so.${major} $<TARGET_OBJECTS:tools_libraries_${folder}> ${ARGN})
  warpsim_exports(${name}${major} lib${name}.so.${major} "${symbols}")
  target_link_libraries(${name}${major} PRIVATE ${CMAKE_DL_LIBS})
endfunction()

foreach(version 120901 130100)
  string(SUBSTRING ${version} 0 2 major)
  set(source ${CMAKE_CURRENT_BINARY_DIR}/version${major}.cpp)
  file(CONFIGURE OUTPUT ${source} CONTENT "extern \"C\" const int kCublasVersion = ${version};\n")
  warpsim_library_stand_in(cublas ${major} blas "cublas[!L]*; cublasL[!t]*" ${source})
  warpsim_library_stand_in(cublasLt ${major} blas "cublasLt*" ${source})
endforeach()
warpsim_library_stand_in(curand 10 random "curand*")
