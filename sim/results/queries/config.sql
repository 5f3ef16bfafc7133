-- The resolved config of a run
SELECT key, value FROM run_config WHERE run_id = :run ORDER BY key
