-- Views that make the common questions one line. They use nothing that an older sqlite3 shell lacks.

-- Time in which launches overlap counts once. Without overlap the figures are exactly the sums over the launches.
CREATE VIEW run_totals AS
SELECT run_id, workload, gpu, status,
       count(launch) AS launches,
       CASE WHEN sum(time_ns) - kernel_ns > 0.01 THEN CAST(round(sum(cycles) * kernel_ns / sum(time_ns)) AS INTEGER)
            ELSE sum(cycles) END AS cycles,
       CASE WHEN sum(time_ns) - kernel_ns > 0.01 THEN kernel_ns ELSE sum(time_ns) END AS time_ns,
       sum(warp_instructions) AS warp_instructions,
       sum(ipc * cycles) / sum(cycles)
         * CASE WHEN sum(time_ns) - kernel_ns > 0.01 THEN sum(time_ns) / kernel_ns ELSE 1 END AS ipc,
       sum(l1_hit_rate * cycles) / sum((l1_hit_rate IS NOT NULL) * cycles) AS l1_hit_rate,
       sum(l2_hit_rate * cycles) / sum((l2_hit_rate IS NOT NULL) * cycles) AS l2_hit_rate,
       sum(dram_bandwidth_gbs * cycles) / sum(cycles)
         * CASE WHEN sum(time_ns) - kernel_ns > 0.01 THEN sum(time_ns) / kernel_ns ELSE 1 END AS dram_bandwidth_gbs,
       sum(occupancy * cycles) / sum(cycles) AS occupancy,
       (SELECT sum(value) FROM kernel_results CROSS JOIN counters USING (run_id, launch)
        WHERE run_id = runs.run_id AND name = 'energy.joules') AS energy_joules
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

-- Each point of a sweep against its baseline, by the time in which at least one kernel ran. A point that did not end
-- well has no time, and so no speed-up. Nor has one that did other work than its baseline because of a refused launch.
-- mixed_code says so if one of the two ran as machine code and the other as PTX.
-- Version 1.0 worded the warning of a refusal differently.
CREATE VIEW speedups AS
WITH timed AS (
  SELECT sweep, point, run_id, workload, gpu, settings, baseline,
         (SELECT CASE WHEN sum(time_ns) - kernel_ns > 0.01 THEN kernel_ns ELSE sum(time_ns) END
          FROM kernel_results WHERE run_id = runs.run_id AND status = 'ok') AS time_ns,
         (SELECT coalesce(sum(count), 0) FROM warnings
          WHERE run_id = runs.run_id AND (message GLOB 'refused launch: *' OR message GLOB 'kernel * cannot be launched*')
         ) AS refused_launches,
         (SELECT CASE WHEN min(code) = max(code) THEN min(code) ELSE min(code) || ' and ' || max(code) END
          FROM kernel_results WHERE run_id = runs.run_id) AS code
  FROM sweep_points JOIN runs USING (run_id))
SELECT timed.sweep, timed.point, timed.run_id, timed.workload, timed.gpu, timed.settings, timed.baseline, timed.time_ns,
       CASE WHEN timed.refused_launches <> base.refused_launches THEN NULL
            WHEN timed.refused_launches > 0 AND EXISTS (
              SELECT 1 FROM kernel_results WHERE run_id IN (timed.run_id, base.run_id)
              GROUP BY symbol, grid_x, grid_y, grid_z, block_x, block_y, block_z
              HAVING sum(kernel_results.run_id = timed.run_id) <> sum(kernel_results.run_id = base.run_id)) THEN NULL
            ELSE base.time_ns / timed.time_ns END AS speedup,
       timed.refused_launches,
       CASE WHEN timed.code <> base.code THEN timed.code || ' against ' || base.code END AS mixed_code
FROM timed LEFT JOIN timed AS base ON base.sweep = timed.sweep AND base.point = timed.baseline;

-- Means over different workloads cannot be compared, so there is one only where every workload has a speed-up.
-- A sweep stored by version 1.0 has no list of workloads, and they are known only once it has all its points.
CREATE VIEW mean_speedups AS
WITH sizes AS (
  SELECT sweep, CASE WHEN count(*) = points THEN count(DISTINCT baseline)
                     ELSE (SELECT nullif(count(*), 0) FROM sweep_workloads WHERE sweep = sweeps.sweep) END AS size
  FROM sweeps JOIN sweep_points USING (sweep)
  GROUP BY sweep)
SELECT sweep, gpu, settings, count(speedup) AS workloads,
       CASE WHEN count(speedup) = size THEN exp(avg(ln(speedup))) END AS geomean_speedup
FROM speedups JOIN sizes USING (sweep)
GROUP BY sweep, gpu, settings
ORDER BY sweep, min(point);

-- Throughput is the work done relative to one workload alone. Fairness is 1 when all are slowed alike.
CREATE VIEW sharing AS
SELECT run_id, sharing, count(*) AS clients, max(time_ns) AS time_ns, sum(1 / slowdown) AS throughput,
       min(slowdown) / max(slowdown) AS fairness
FROM clients GROUP BY run_id;

-- DCGM's profiling fields for each GPU, over 100 equal intervals of a run. The PCIe fields are bytes per second,
-- power is in watts, and energy is in millijoules since the start of the run.
CREATE VIEW dcgm AS
WITH RECURSIVE numbers (n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM numbers WHERE n < 99),
intervals AS (
  SELECT run_id, gpus.n AS device, steps.n AS sample,
         total_ns * steps.n / 100 AS from_ns, total_ns * (steps.n + 1) / 100 AS until_ns,
         (SELECT value FROM run_config WHERE run_id = runs.run_id AND key = 'energy.static_watts'
            AND EXISTS (SELECT 1 FROM run_config WHERE run_id = runs.run_id AND key = 'energy.fitted' AND value = 'true')
         ) AS static_watts
  FROM runs JOIN run_config USING (run_id) CROSS JOIN numbers AS gpus CROSS JOIN numbers AS steps
  WHERE key = 'host.gpus' AND gpus.n < value AND total_ns > 0),
parts AS (
  SELECT intervals.*, sm_active, sm_occupancy, tensor, fp64, fp32, fp16, dram_bandwidth,
         (whole.value - static.value) * 1e9 / time_ns AS dynamic_watts,
         (min(samples.end_ns, until_ns) - max(samples.start_ns, from_ns)) / (until_ns - from_ns) AS share
  FROM intervals
  LEFT JOIN kernel_results AS kernels ON kernels.run_id = intervals.run_id AND kernels.device = intervals.device
    AND kernels.end_ns - time_ns < until_ns AND kernels.end_ns > from_ns
  LEFT JOIN counters AS whole ON whole.run_id = kernels.run_id AND whole.launch = kernels.launch
    AND whole.name = 'energy.joules'
  LEFT JOIN counters AS static ON static.run_id = kernels.run_id AND static.launch = kernels.launch
    AND static.name = 'energy.part.static'
  LEFT JOIN samples ON samples.run_id = kernels.run_id AND samples.launch = kernels.launch
    AND samples.start_ns < until_ns AND samples.end_ns > from_ns)
SELECT run_id, device, sample, from_ns, until_ns,
       -- So that launches that overlap count once, each counts from when those that started before it have ended.
       (SELECT min(1.0, total(max(0, min(end_ns, until_ns) - max(start_ns, from_ns, covered_ns))) / (until_ns - from_ns))
        FROM (SELECT start_ns, end_ns, coalesce(max(end_ns) OVER earlier, 0) AS covered_ns FROM kernel_results
              WHERE run_id = parts.run_id AND device = parts.device AND start_ns < until_ns AND end_ns > from_ns
              WINDOW earlier AS (ORDER BY start_ns ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING))
       ) AS DCGM_FI_PROF_GR_ENGINE_ACTIVE,
       max(0.0, min(1.0, total(sm_active * share))) AS DCGM_FI_PROF_SM_ACTIVE,
       max(0.0, min(1.0, total(sm_occupancy * share))) AS DCGM_FI_PROF_SM_OCCUPANCY,
       max(0.0, min(1.0, total(tensor * share))) AS DCGM_FI_PROF_PIPE_TENSOR_ACTIVE,
       max(0.0, min(1.0, total(fp64 * share))) AS DCGM_FI_PROF_PIPE_FP64_ACTIVE,
       max(0.0, min(1.0, total(fp32 * share))) AS DCGM_FI_PROF_PIPE_FP32_ACTIVE,
       max(0.0, min(1.0, total(fp16 * share))) AS DCGM_FI_PROF_PIPE_FP16_ACTIVE,
       max(0.0, min(1.0, total(dram_bandwidth * share))) AS DCGM_FI_PROF_DRAM_ACTIVE,
       (SELECT total(bytes * (min(end_ns, until_ns) - max(start_ns, from_ns)) / (end_ns - start_ns)) FROM copies
        WHERE run_id = parts.run_id AND device = parts.device AND kind = 'device_to_host'
          AND start_ns < until_ns AND end_ns > from_ns) * 1e9 / (until_ns - from_ns) AS DCGM_FI_PROF_PCIE_TX_BYTES,
       (SELECT total(bytes * (min(end_ns, until_ns) - max(start_ns, from_ns)) / (end_ns - start_ns)) FROM copies
        WHERE run_id = parts.run_id AND device = parts.device AND kind = 'host_to_device'
          AND start_ns < until_ns AND end_ns > from_ns) * 1e9 / (until_ns - from_ns) AS DCGM_FI_PROF_PCIE_RX_BYTES,
       static_watts + total(dynamic_watts * share) AS DCGM_FI_DEV_POWER_USAGE,
       sum((static_watts + total(dynamic_watts * share)) * (until_ns - from_ns) / 1e6)
         OVER (PARTITION BY run_id, device ORDER BY sample) AS DCGM_FI_DEV_TOTAL_ENERGY_CONSUMPTION
FROM parts
GROUP BY run_id, device, sample;
