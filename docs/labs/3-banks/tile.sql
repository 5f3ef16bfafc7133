-- The passes that the shared loads (LDS) and stores (STS) of the latest run took, and its cycles.
SELECT opcode, 1 + sum(bank_conflicts) / sum(requests) AS passes, cycles
FROM instructions JOIN kernel_results USING (run_id, launch)
WHERE run_id = :run AND opcode IN ('LDS', 'STS')
GROUP BY opcode
