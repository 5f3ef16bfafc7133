warpsim_part(sim_run ${CMAKE_DL_LIBS})
