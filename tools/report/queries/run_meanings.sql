-- What each stall reason and utilisation means
SELECT name, meaning FROM metrics
WHERE (name GLOB 'stall.*' OR name GLOB 'utilization.*') AND ?1 IS NOT NULL
