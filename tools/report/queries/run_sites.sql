-- What each machine-like instruction of each kernel cost. The stall reason is that of its worst launch.
SELECT symbol, opcode, text, line, source_file, source_line, sum(issued) AS issued, sum(lanes) AS lanes,
       sum(iif(sectors > 0, requests, 0)) AS requests, sum(sectors) AS sectors, sum(ideal_sectors) AS ideal_sectors,
       sum(bank_conflicts) AS bank_conflicts, sum(stall_cycles) AS stall_cycles,
       max(stall_cycles) AS worst_stall_cycles, top_stall
FROM kernel_results JOIN site_stats USING (run_id, launch) JOIN sites USING (listing_id, site)
WHERE run_id = ?1
GROUP BY symbol, listing_id, site
