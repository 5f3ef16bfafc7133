-- For each launch of the latest run: the multiply-adds that its one SM did in a cycle, and the rate of a whole GPU.
WITH work AS (
  SELECT kernel, cycles, time_ns, sum(value) AS fmas
  FROM kernel_results JOIN counters USING (run_id, launch)
  WHERE run_id = :run AND name IN ('tensor.fmas', 'fp32.thread_instructions', 'fp64.thread_instructions')
  GROUP BY launch)
SELECT kernel, round(1.0 * fmas / cycles) AS fma_per_cycle, round(2 * fmas * value / time_ns / 1000, 1) AS gpu_tflops
FROM work, run_config
WHERE run_id = :run AND key = 'sm.count'
