-- Simulated beside measured, for each launch and figure
SELECT 'cycles' AS name, workload, kernel, launch, measured_cycles AS measured, simulated_cycles AS simulated, error
FROM validation_launches WHERE validation_id = ?1
UNION ALL
SELECT name, workload, kernel, launch, measured, simulated, figures.error
FROM validation_counters AS figures JOIN validation_launches USING (validation_id, run_id, launch)
WHERE validation_id = ?1
