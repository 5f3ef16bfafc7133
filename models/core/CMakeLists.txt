warpsim_part(models_core)
