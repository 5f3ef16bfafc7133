warpsim_part(models_sm)
target_compile_options(models_sm PRIVATE -fno-tree-slp-vectorize)  # which packs pairs of counters at a loss
