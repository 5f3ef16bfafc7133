-- Utilisation through each kernel's longest launch
SELECT symbol, samples.*
FROM (SELECT run_id, symbol, launch, max(cycles) FROM kernel_results WHERE run_id = ?1 GROUP BY symbol)
JOIN samples USING (run_id, launch)
ORDER BY launch, samples.start_ns
