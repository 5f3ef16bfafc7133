-- Why the warps of each kernel of a run did not issue
SELECT kernel, reason, sum(warp_cycles) AS warp_cycles,
       1.0 * sum(warp_cycles) / sum(sum(warp_cycles)) OVER (PARTITION BY kernel) AS share
FROM stalls
WHERE run_id = :run AND warp_cycles > 0
GROUP BY kernel, reason
ORDER BY kernel, share DESC
