-- The copies of a run, by kind
SELECT kind, count(*) AS copies, sum(bytes) AS bytes, sum(end_ns - start_ns) AS time_ns,
       sum(bytes) / sum(end_ns - start_ns) AS gbs
FROM copies
WHERE run_id = :run
GROUP BY kind
