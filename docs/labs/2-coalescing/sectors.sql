-- For each launch of the latest run: what a warp's load asked for, and what DRAM had to deliver.
SELECT launch, round(1.0 * sum(sectors) / sum(requests), 1) AS sectors_per_load,
       (SELECT value / 1024 FROM counters
        WHERE run_id = :run AND launch = instructions.launch AND name = 'dram.read_bytes') AS dram_kib,
       cycles
FROM instructions JOIN kernel_results USING (run_id, launch)
WHERE run_id = :run AND text LIKE 'ld.global%'
GROUP BY launch
