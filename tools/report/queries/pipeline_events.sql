-- The first 2,000 cycles that `warpsim pipeline` watched
SELECT launch, kernel, sm, sub_core, block, warp, cycle, events.cycles, mask, stall, opcode, text
FROM pipeline_events AS events JOIN kernel_results USING (run_id, launch) LEFT JOIN sites USING (listing_id, site)
WHERE run_id = ?1 AND cycle < (SELECT min(cycle) + 2000 FROM pipeline_events WHERE run_id = ?1)
ORDER BY sub_core, block, warp, cycle
