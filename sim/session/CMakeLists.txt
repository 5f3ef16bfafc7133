warpsim_part(sim_session Boost::headers Threads::Threads)
