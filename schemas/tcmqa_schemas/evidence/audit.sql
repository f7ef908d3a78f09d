-- What the key audit says of each item of a slice. An item with fewer than three voices has no vote to agree with.
SELECT m.metric_id, c.item_id, a.answer AS detail,
    CASE m.measure WHEN 'is_top' THEN a.is_top WHEN 'agrees' THEN if(a.voices >= 3, a.evidence < 0, NULL) END AS value,
    NULL AS other_value
FROM $wanted m
JOIN slices c ON c.task = m.task AND c.slice = m.item_slice
JOIN suspects a ON a.item_id = c.item_id
