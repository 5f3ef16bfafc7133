-- The 20 source lines of a run that warps waited for longest
SELECT kernel, source_file, source_line, sum(issued) AS issued, sum(stall_cycles) AS stall_cycles,
       sum(sectors) AS sectors, sum(ideal_sectors) AS ideal_sectors, sum(bank_conflicts) AS bank_conflicts
FROM instructions
WHERE run_id = :run AND source_line IS NOT NULL
GROUP BY kernel, source_file, source_line
ORDER BY 5 DESC, source_line
LIMIT 20
