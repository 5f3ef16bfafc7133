warpsim_part(traces_stream)
