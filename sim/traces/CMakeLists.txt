warpsim_part(sim_traces)
