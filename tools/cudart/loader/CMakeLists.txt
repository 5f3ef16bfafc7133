# What every process of a tree loads, be it make or a shell. They need only the C library.
foreach(name redirect static_runtime)
  string(REPLACE _ - file_name warpsim-${name})
  warpsim_stand_in(cudart_${name} lib${file_name}.so ${name}.cpp)
  target_compile_options(cudart_${name} PRIVATE -fno-exceptions)
  target_link_options(cudart_${name} PRIVATE LINKER:--as-needed)
endforeach()
