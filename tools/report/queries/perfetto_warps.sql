-- Trace events: a process for each warp scheduler and a thread for each warp
WITH events AS (
  SELECT events.*, opcode, text, sub_core + 1 AS pid, dense_rank() OVER (ORDER BY block, warp) + 100 AS tid
  FROM pipeline_events AS events JOIN kernel_results USING (run_id, launch) LEFT JOIN sites USING (listing_id, site)
  WHERE run_id = ?1)
SELECT DISTINCT json_object('ph', 'M', 'name', 'process_name', 'pid', pid,
                            'args', json_object('name', printf('SM %d scheduler %d', sm, sub_core)))
FROM events
UNION ALL
SELECT DISTINCT json_object('ph', 'M', 'name', 'thread_name', 'pid', pid, 'tid', tid,
                            'args', json_object('name', printf('warp %d.%d', block, warp)))
FROM events
UNION ALL
SELECT json_object('ph', 'X', 'name', coalesce(stall, opcode), 'cat', iif(stall IS NULL, 'issue', 'stall'),
                   'pid', pid, 'tid', tid, 'ts', cycle, 'dur', cycles,
                   'args', json_object('instruction', text, 'mask', iif(stall IS NULL, printf('%08x', mask), '')))
FROM events
