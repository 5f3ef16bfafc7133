-- For each launch of the latest run: what was issued, and for how many lanes.
SELECT kernel, warp_instructions, thread_instructions,
       round(1.0 * thread_instructions / warp_instructions, 1) AS active_lanes, cycles
FROM kernel_results
WHERE run_id = :run
ORDER BY launch
