-- What each counter and gauge means
SELECT name, unit, kind, meaning, ncu_name FROM metrics ORDER BY name
