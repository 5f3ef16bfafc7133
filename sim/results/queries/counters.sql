-- Every counter and gauge of a run's launches
SELECT launch, name, value, unit
FROM counters LEFT JOIN metrics USING (name)
WHERE run_id = :run
ORDER BY launch, name
