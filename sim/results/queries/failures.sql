-- The runs that did not end well, and why
SELECT run_id, workload, gpu, status, message FROM runs WHERE status <> 'ok' ORDER BY run_id
