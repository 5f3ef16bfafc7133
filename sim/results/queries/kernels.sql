-- The launches of a run
SELECT launch, kernel, cycles, time_ns, warp_instructions, ipc, occupancy, l1_hit_rate, l2_hit_rate, bottleneck
FROM kernel_results
WHERE run_id = :run
ORDER BY launch
