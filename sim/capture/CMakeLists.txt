warpsim_part(sim_capture)
warpsim_optimize(sim_capture warm)
