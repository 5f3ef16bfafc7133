-- The validation itself
SELECT * FROM validations WHERE validation_id = ?1
