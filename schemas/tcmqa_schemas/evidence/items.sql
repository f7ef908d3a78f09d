-- A property of each item of a slice.
SELECT m.metric_id, i.item_id, NULL AS detail,
    CASE m.measure
        WHEN 'one' THEN 1
        WHEN 'chance' THEN i.chance
        WHEN 'has_explanation' THEN (i.explanation IS NOT NULL)::DOUBLE
        WHEN 'has_difficulty' THEN (i.difficulty IS NOT NULL)::DOUBLE
    END AS value,
    NULL AS other_value
FROM $wanted m
JOIN slices c ON c.task = m.task AND c.slice = m.item_slice
JOIN items i ON i.item_id = c.item_id
