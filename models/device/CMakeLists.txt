warpsim_part(models_device)
