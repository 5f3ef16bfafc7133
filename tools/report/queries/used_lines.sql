-- The source lines of a run's kernels, and the files that their sources may lie beside
SELECT DISTINCT source_file, source_line, modules.name, workload
FROM (SELECT DISTINCT run_id, listing_id, module_id FROM kernel_results WHERE run_id = ?1)
JOIN runs USING (run_id) JOIN sites USING (listing_id) LEFT JOIN modules USING (module_id)
WHERE source_line IS NOT NULL
