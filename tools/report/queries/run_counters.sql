-- For each kernel: its counters summed, and its gauges weighted by cycles
SELECT symbol, json_group_object(name, value) AS counters
FROM (SELECT symbol, name,
             iif(kind = 'counter', total(value), total(value * cycles) / sum(cycles * (value IS NOT NULL))) AS value
      FROM kernel_results JOIN counters USING (run_id, launch) JOIN metrics USING (name)
      WHERE run_id = ?1
      GROUP BY symbol, name)
GROUP BY symbol
