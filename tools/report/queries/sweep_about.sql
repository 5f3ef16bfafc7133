-- The sweep itself
SELECT * FROM sweeps WHERE sweep_id = ?1
