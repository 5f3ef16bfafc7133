-- Views that make the common questions one line. They use nothing that an older sqlite3 shell lacks.

CREATE VIEW run_totals AS
SELECT run_id, workload, gpu, status,
       count(launch) AS launches,
       sum(cycles) AS cycles,
       sum(time_ns) AS time_ns,
       sum(warp_instructions) AS warp_instructions,
       sum(ipc * cycles) / sum(cycles) AS ipc,
       sum(l1_hit_rate * cycles) / sum((l1_hit_rate IS NOT NULL) * cycles) AS l1_hit_rate,
       sum(l2_hit_rate * cycles) / sum((l2_hit_rate IS NOT NULL) * cycles) AS l2_hit_rate,
       sum(dram_bandwidth_gbs * cycles) / sum(cycles) AS dram_bandwidth_gbs,
       sum(occupancy * cycles) / sum(cycles) AS occupancy,
       (SELECT sum(value) FROM counters WHERE run_id = runs.run_id AND name = 'energy.joules') AS energy_joules
FROM runs LEFT JOIN kernel_results USING (run_id)
GROUP BY run_id;

CREATE VIEW stalls AS
SELECT run_id, launch, kernel, substr(name, 7) AS reason, value AS warp_cycles,
       1.0 * value / (SELECT sum(value) FROM counters AS every
                      WHERE every.run_id = counters.run_id AND every.launch = counters.launch
                        AND every.name GLOB 'stall.*') AS share
FROM counters JOIN kernel_results USING (run_id, launch)
WHERE name GLOB 'stall.*';

CREATE VIEW instructions AS
SELECT kernel, opcode, class, text, line, source_file, source_line, site_stats.*
FROM site_stats JOIN kernel_results USING (run_id, launch) JOIN sites USING (listing_id, site);

-- Each point of a sweep against its baseline. A point that did not end well has no time, and so no speed-up.
CREATE VIEW speedups AS
WITH timed AS (
  SELECT sweep, point, run_id, workload, gpu, settings, baseline,
         (SELECT sum(time_ns) FROM kernel_results WHERE run_id = runs.run_id AND status = 'ok') AS time_ns
  FROM sweep_points JOIN runs USING (run_id))
SELECT timed.*, base.time_ns / timed.time_ns AS speedup
FROM timed LEFT JOIN timed AS base ON base.sweep = timed.sweep AND base.point = timed.baseline;

CREATE VIEW mean_speedups AS
SELECT sweep, gpu, settings, count(speedup) AS workloads, exp(avg(ln(speedup))) AS geomean_speedup
FROM speedups
GROUP BY sweep, gpu, settings
ORDER BY sweep, min(point);

-- Throughput is the work done relative to one workload alone. Fairness is 1 when all are slowed alike.
CREATE VIEW sharing AS
SELECT run_id, sharing, count(*) AS clients, max(time_ns) AS time_ns, sum(1 / slowdown) AS throughput,
       min(slowdown) / max(slowdown) AS fairness
FROM clients GROUP BY run_id;
