-- What the watched warps issued, and what each instruction had waited for. ?2 is one warp, or '' for all.
WITH numbered AS (
  SELECT *, count(mask) OVER (PARTITION BY block, warp ORDER BY cycle DESC) AS turn
  FROM pipeline_events
  WHERE run_id = ?1 AND ?2 IN ('', printf('%d.%d', block, warp))),
merged AS (
  SELECT run_id, launch, block, warp, turn, stall, mask, site, min(cycle) AS cycle, sum(cycles) AS cycles
  FROM numbered
  WHERE turn > 0
  GROUP BY block, warp, turn, stall
  ORDER BY block, warp, turn, min(cycle)),
turns AS (
  SELECT run_id, launch, block, warp, max(cycle) AS cycle, max(mask) AS mask, max(iif(stall IS NULL, site, 0)) AS site,
         group_concat(stall || ' ' || cycles, ', ') AS waited
  FROM merged
  GROUP BY block, warp, turn)
SELECT cycle, printf('%d.%d', block, warp) AS warp, printf('%08x', mask) AS mask, opcode, text AS instruction,
       coalesce(waited, '') AS waited
FROM turns JOIN kernel_results USING (run_id, launch) JOIN sites USING (listing_id, site)
ORDER BY cycle, block, turns.warp
