-- Each point of the latest sweep against the first point of its workload
SELECT point, workload, gpu, settings, time_ns, speedup FROM speedups WHERE sweep = :sweep ORDER BY point
