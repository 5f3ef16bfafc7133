-- Trace events: a process for each GPU, a thread for each stream, and DCGM's fields as counters
WITH work AS (
  SELECT 'kernel' AS category, kernel AS name, device, client, stream, start_ns, end_ns,
         json_object('launch', launch, 'cycles', cycles, 'ipc', ipc, 'bottleneck', explanation) AS details
  FROM kernel_results WHERE run_id = ?1 AND start_ns IS NOT NULL
  UNION ALL
  SELECT 'copy', kind, device, client, stream, start_ns, end_ns, json_object('bytes', bytes)
  FROM copies WHERE run_id = ?1),
-- A launch may start before the one ahead of it has ended, but the slices of a thread must not overlap.
slices AS (
  SELECT *, device + 1 AS pid, dense_rank() OVER (ORDER BY device, client, stream) + 100 AS tid,
         min(end_ns, lead(start_ns, 1, end_ns) OVER (PARTITION BY device, client, stream ORDER BY start_ns)) AS cut_ns
  FROM work)
SELECT DISTINCT json_object('ph', 'M', 'name', 'process_name', 'pid', pid, 'args', json_object('name', 'GPU ' || device))
FROM slices
UNION ALL
SELECT DISTINCT json_object('ph', 'M', 'name', 'thread_name', 'pid', pid, 'tid', tid,
                            'args', json_object('name', printf('client %d stream %d', client, stream)))
FROM slices
UNION ALL
SELECT json_object('ph', 'X', 'name', name, 'cat', category, 'pid', pid, 'tid', tid, 'ts', round(start_ns) / 1000,
                   'dur', (round(cut_ns) - round(start_ns)) / 1000, 'args', json(details))
FROM slices
UNION ALL
SELECT json_object('ph', 'C', 'name', key, 'pid', device + 1, 'ts', from_ns / 1000, 'args', json_object('value', value))
FROM dcgm, json_each(json_object(
  'SM active', DCGM_FI_PROF_SM_ACTIVE, 'SM occupancy', DCGM_FI_PROF_SM_OCCUPANCY,
  'Tensor active', DCGM_FI_PROF_PIPE_TENSOR_ACTIVE, 'FP64 active', DCGM_FI_PROF_PIPE_FP64_ACTIVE,
  'FP32 active', DCGM_FI_PROF_PIPE_FP32_ACTIVE, 'FP16 active', DCGM_FI_PROF_PIPE_FP16_ACTIVE,
  'DRAM active', DCGM_FI_PROF_DRAM_ACTIVE, 'Watts', DCGM_FI_DEV_POWER_USAGE))
WHERE run_id = ?1 AND value IS NOT NULL
