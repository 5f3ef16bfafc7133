-- Each launch of the latest run as a point on the roofline. A multiply-add is two operations.
WITH totals AS (
  SELECT launch, kernel, time_ns, bottleneck,
         2.0 * sum(value) FILTER (WHERE name = 'fp32.thread_instructions') AS flop,
         sum(value) FILTER (WHERE name IN ('dram.read_bytes', 'dram.write_bytes')) AS dram_bytes,
         32 * sum(value) FILTER (WHERE name IN ('l2.read_sectors', 'l2.write_sectors')) AS l2_bytes
  FROM kernel_results JOIN counters USING (run_id, launch)
  WHERE run_id = :run
  GROUP BY launch)
SELECT kernel, round(flop / dram_bytes, 1) AS flop_per_dram_byte, round(flop / l2_bytes, 1) AS flop_per_l2_byte,
       round(flop / time_ns) AS gflops, round(dram_bytes / time_ns) AS dram_gbs, bottleneck
FROM totals
