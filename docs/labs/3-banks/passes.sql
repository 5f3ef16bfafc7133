-- For each launch of the latest run: the passes through the banks that a warp's access took.
SELECT kernel, round(1.0 * wavefronts.value / requests.value, 1) AS passes, cycles
FROM kernel_results
JOIN counters AS wavefronts USING (run_id, launch)
JOIN counters AS requests USING (run_id, launch)
WHERE run_id = :run AND wavefronts.name = 'shared.wavefronts' AND requests.name = 'shared.requests'
ORDER BY launch
