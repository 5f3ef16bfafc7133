-- Every copy
SELECT kind, bytes, client, device, stream, start_ns, end_ns FROM copies WHERE run_id = ?1 ORDER BY copy
