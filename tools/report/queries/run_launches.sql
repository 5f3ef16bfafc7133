-- Every launch
SELECT launch, kernel, client, device, stream, start_ns, end_ns, time_ns, cycles, ipc, occupancy, bottleneck
FROM kernel_results WHERE run_id = ?1 ORDER BY launch
