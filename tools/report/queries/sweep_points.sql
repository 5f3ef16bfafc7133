-- Its points
SELECT point, run_id, speedups.workload, speedups.gpu, settings, status, speedup, speedups.time_ns, cycles, ipc,
       l1_hit_rate, l2_hit_rate, dram_bandwidth_gbs, occupancy, energy_joules
FROM sweeps JOIN speedups USING (sweep) JOIN run_totals USING (run_id)
WHERE sweep_id = ?1
ORDER BY point
