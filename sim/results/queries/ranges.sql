-- The time of a capture's launches in each NVTX range
SELECT nvtx_range, count(*) AS launches, sum(cycles) AS cycles, sum(time_ns) AS time_ns,
       sum(time_ns) / sum(sum(time_ns)) OVER () AS share
FROM kernel_results
WHERE run_id = :run
GROUP BY nvtx_range
ORDER BY min(launch)
