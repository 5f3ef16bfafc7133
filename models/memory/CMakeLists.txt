warpsim_part(models_memory)
target_compile_options(models_memory PRIVATE -fno-tree-slp-vectorize)  # which packs pairs of fields at a loss
