-- The first 500 steps that `warpsim follow` kept, each with the values of its registers by lane
SELECT launch, block, warp, step, mask, text, source_file, source_line,
       (SELECT json_group_array(json_array(register, json(lanes)))
        FROM (SELECT register, json_group_object(CAST(lane AS TEXT), value) AS lanes FROM warp_values
              WHERE run_id = ?1 AND step = warp_steps.step GROUP BY operand)) AS registers
FROM warp_steps WHERE run_id = ?1 ORDER BY step LIMIT 500
