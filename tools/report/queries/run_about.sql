-- The run itself
SELECT * FROM runs WHERE run_id = ?1
