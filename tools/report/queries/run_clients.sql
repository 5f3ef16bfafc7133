-- The workloads that shared the GPU, if several did
SELECT clients.*, throughput, fairness FROM clients JOIN sharing USING (run_id) WHERE run_id = ?1 ORDER BY client
