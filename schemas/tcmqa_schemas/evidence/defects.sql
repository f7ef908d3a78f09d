-- The items whose last named defect is of one kind. An exclusion that a later decision took back names none.
SELECT m.metric_id, d.item_id, NULL AS detail, 1 AS value, NULL AS other_value
FROM $wanted m
JOIN (
    SELECT item_id, arg_max(defect, position) AS defect FROM (
        FROM decisions QUALIFY action != 'exclude' OR position = max(position) OVER (PARTITION BY item_id)
    ) WHERE defect IS NOT NULL GROUP BY item_id
) d ON m.slice = 'defect=' || d.defect
