warpsim_part(traces_ptx Boost::headers)
