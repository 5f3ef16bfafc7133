-- Every run, with its totals
SELECT run_id, workload, gpu, status, launches, cycles, time_ns, host_seconds, started_at
FROM run_totals JOIN (SELECT run_id, host_seconds, started_at FROM runs) USING (run_id)
ORDER BY run_id
