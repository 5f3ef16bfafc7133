warpsim_part(models_sm)
