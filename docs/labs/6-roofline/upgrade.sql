-- The speed-up of three kernels at each point of the sweep, against its first point.
WITH times AS (
  SELECT point, "dram.bandwidth_gbs" AS gbs, "sm.count" AS sms, kernel,
         first_value(launches.time_ns) OVER (PARTITION BY kernel ORDER BY point) / launches.time_ns AS speedup
  FROM upgrade_sweep JOIN kernel_results AS launches USING (run_id))
SELECT gbs, sms,
       round(max(speedup) FILTER (WHERE kernel = 'fma_1'), 1) AS fma_1,
       round(max(speedup) FILTER (WHERE kernel = 'fma_32'), 1) AS fma_32,
       round(max(speedup) FILTER (WHERE kernel = 'fma_128'), 1) AS fma_128
FROM times
GROUP BY point
