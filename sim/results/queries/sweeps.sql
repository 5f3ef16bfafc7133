-- Every sweep, and how far it has come
SELECT sweep, points, count(run_id) AS done, count(nullif(status, 'ok')) AS failed, file
FROM sweeps LEFT JOIN sweep_points USING (sweep) LEFT JOIN runs USING (run_id)
GROUP BY sweep
ORDER BY sweep_id
