-- Each point of the latest sweep against its baseline
SELECT point, workload, gpu, settings, time_ns, speedup FROM speedups WHERE sweep = :sweep ORDER BY point
