-- Each client of the latest run, against running alone.
SELECT workload, round(alone_ns / 1000) AS alone_us, round(clients.time_ns / 1000) AS shared_us,
       round(slowdown, 2) AS slowdown, round(throughput, 2) AS throughput, round(fairness, 2) AS fairness
FROM clients JOIN sharing USING (run_id)
WHERE run_id = :run
ORDER BY client
