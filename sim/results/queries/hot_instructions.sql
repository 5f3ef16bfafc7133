-- The 20 instructions of a run that warps waited for longest
SELECT kernel, line, source_line, opcode, text, sum(issued) AS issued, sum(stall_cycles) AS stall_cycles,
       max(stall_cycles) AS worst_launch, top_stall
FROM instructions
WHERE run_id = :run
GROUP BY kernel, site
ORDER BY 7 DESC, site
LIMIT 20
