-- Launches that only one side has
SELECT workload, side, number, kernel FROM validation_unmatched WHERE validation_id = ?1
