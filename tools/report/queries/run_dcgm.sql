-- DCGM's fields through the run
SELECT * FROM dcgm WHERE run_id = ?1
