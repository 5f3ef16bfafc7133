-- The FP32 roof and the ridge of the GPU of each run.
WITH gpus AS (
  SELECT gpu, max(value) FILTER (WHERE key = 'dram.bandwidth_gbs') AS gbs,
         2e-3 * max(value) FILTER (WHERE key = 'sm.count') * max(value) FILTER (WHERE key = 'fp32.lanes')
              * max(value) FILTER (WHERE key = 'sm.clock_mhz') AS gflops
  FROM runs JOIN run_config USING (run_id)
  GROUP BY run_id)
SELECT gpu, round(gflops / 1000, 1) AS tflops, round(gflops / gbs, 1) AS ridge FROM gpus
