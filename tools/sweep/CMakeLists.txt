warpsim_tool(tools_sweep Threads::Threads)
