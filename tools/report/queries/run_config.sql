-- The GPU that it ran on
SELECT key, value FROM run_config WHERE run_id = ?1
