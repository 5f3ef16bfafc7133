-- Each series: name, type, help, device, model, workload and value. Gauges are means over the run.
WITH fields AS (
  SELECT device, json_array(
    json_array('DCGM_FI_PROF_GR_ENGINE_ACTIVE', 'Share of time in which a kernel was running.',
      avg(DCGM_FI_PROF_GR_ENGINE_ACTIVE)),
    json_array('DCGM_FI_PROF_SM_ACTIVE', 'Share of cycles in which an SM held a warp, over all SMs.',
      avg(DCGM_FI_PROF_SM_ACTIVE)),
    json_array('DCGM_FI_PROF_SM_OCCUPANCY', 'Resident warps as a share of the most that fit, over all SMs.',
      avg(DCGM_FI_PROF_SM_OCCUPANCY)),
    json_array('DCGM_FI_PROF_PIPE_TENSOR_ACTIVE', 'Share of cycles in which the tensor pipes were busy.',
      avg(DCGM_FI_PROF_PIPE_TENSOR_ACTIVE)),
    json_array('DCGM_FI_PROF_PIPE_FP64_ACTIVE', 'Share of cycles in which the FP64 pipes were busy.',
      avg(DCGM_FI_PROF_PIPE_FP64_ACTIVE)),
    json_array('DCGM_FI_PROF_PIPE_FP32_ACTIVE', 'Share of cycles in which the FMA pipes were busy.',
      avg(DCGM_FI_PROF_PIPE_FP32_ACTIVE)),
    json_array('DCGM_FI_PROF_PIPE_FP16_ACTIVE', 'Share of cycles in which the FP16 pipes were busy.',
      avg(DCGM_FI_PROF_PIPE_FP16_ACTIVE)),
    json_array('DCGM_FI_PROF_DRAM_ACTIVE', 'Share of cycles in which the DRAM buses were busy.',
      avg(DCGM_FI_PROF_DRAM_ACTIVE)),
    json_array('DCGM_FI_PROF_PCIE_TX_BYTES', 'Bytes per second that the GPU sent over PCIe.',
      avg(DCGM_FI_PROF_PCIE_TX_BYTES)),
    json_array('DCGM_FI_PROF_PCIE_RX_BYTES', 'Bytes per second that the GPU received over PCIe.',
      avg(DCGM_FI_PROF_PCIE_RX_BYTES)),
    json_array('DCGM_FI_DEV_POWER_USAGE', 'Power of the board, in watts.', avg(DCGM_FI_DEV_POWER_USAGE)),
    json_array('DCGM_FI_DEV_TOTAL_ENERGY_CONSUMPTION', 'Energy since the start of the run, in millijoules.',
      max(DCGM_FI_DEV_TOTAL_ENERGY_CONSUMPTION), 'counter')) AS list
  FROM dcgm WHERE run_id = ?1 GROUP BY device),
series (name, type, help, device, value) AS (
  SELECT json_extract(value, '$[0]'), coalesce(json_extract(value, '$[3]'), 'gauge'), json_extract(value, '$[1]'),
         device, json_extract(value, '$[2]')
  FROM fields, json_each(list)
  UNION ALL
  SELECT 'warpsim_launches_total', 'counter', 'Kernels launched.', device, count(*)
  FROM kernel_results WHERE run_id = ?1 GROUP BY device
  UNION ALL
  SELECT printf('warpsim_%s_bytes_total', kind), 'counter', 'Bytes that copies of this kind moved.', device, total(bytes)
  FROM copies WHERE run_id = ?1 GROUP BY kind, device
  UNION ALL
  SELECT printf('warpsim_%s_total', replace(name, '.', '_')), 'counter', meaning, device, total(value)
  FROM kernel_results JOIN counters USING (run_id, launch) JOIN metrics USING (name)
  WHERE run_id = ?1 AND name IN ('warp_instructions', 'dram.read_bytes', 'dram.write_bytes')
  GROUP BY name, device)
SELECT name, type, help, device, gpu, workload, value
FROM series, runs
WHERE run_id = ?1 AND value IS NOT NULL
ORDER BY name, device
