-- Its workloads, worst first
SELECT workload, error, failure FROM validation_workloads WHERE validation_id = ?1 ORDER BY error DESC
