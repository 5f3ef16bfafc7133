warpsim_part(models_memory)
