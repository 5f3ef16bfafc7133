-- Where the time of the latest run went, in microseconds.
SELECT round(total_ns / 1000) AS total_us, round(kernel_ns / 1000) AS kernel_us, round(copy_ns / 1000) AS copy_us,
       round(overlap_ns / 1000) AS overlap_us
FROM runs
WHERE run_id = :run
