warpsim_part(sim_engine TBB::tbb)
