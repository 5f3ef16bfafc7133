-- What it warned of
SELECT message FROM warnings WHERE run_id = ?1 LIMIT 20
