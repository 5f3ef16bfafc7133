-- The geometric mean over workloads of the latest sweep's speed-ups
SELECT gpu, settings, workloads, geomean_speedup FROM mean_speedups WHERE sweep = :sweep
