warpsim_part(sim_energy)
