warpsim_part(sim_launch)
