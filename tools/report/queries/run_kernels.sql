-- Each kernel over all its launches. Beside max(), SQLite takes the plain columns from the longest launch.
SELECT symbol, kernel, count(*) AS launches, sum(cycles) AS cycles, sum(time_ns) AS time_ns,
       sum(estimated) AS estimated, max(cycles) AS longest_cycles, launch, bottleneck, explanation,
       occupancy_limiter, registers, shared_bytes, blocks_per_sm,
       grid_x * grid_y * grid_z AS blocks, block_x * block_y * block_z AS threads
FROM kernel_results
WHERE run_id = ?1 AND cycles IS NOT NULL
GROUP BY symbol
ORDER BY sum(time_ns) DESC, launch
