# The one implementation behind the runtime and the driver, so that a process has one connection whichever it uses.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
warpsim_stand_in(tools_cudart_client libwarpsim-cuda.so ${sources} ${PROJECT_SOURCE_DIR}/sim/cuda/protocol/channel.cpp
                 ${PROJECT_SOURCE_DIR}/traces/exec/tensor_map.cpp ${PROJECT_SOURCE_DIR}/traces/exec/texture.cpp)
warpsim_exports(tools_cudart_client "" [[cuda*; __cuda*; _ZN7warpsim*; _ZNK7warpsim*]])
target_link_libraries(tools_cudart_client PUBLIC Threads::Threads ${CMAKE_DL_LIBS} PRIVATE fmt::fmt-header-only)
set_source_files_properties(per_thread.cpp PROPERTIES COMPILE_OPTIONS -Wno-deprecated-declarations)
# It defines functions without the parameters that CUDA's headers give them.
set_source_files_properties(unsupported.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# libcudart.so.12 and .13 hold only what differs between the two. The loader finds the rest in what they link.
foreach(major 12 13)
  warpsim_stand_in(cudart${major} libcudart.so.${major} versions/cuda${major}.cpp)
  warpsim_exports(cudart${major} libcudart.so.${major} [[cuda*; __cuda*]])
  target_link_libraries(cudart${major} PUBLIC tools_cudart_client)
endforeach()
