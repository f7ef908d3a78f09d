-- Whether the model has a reply to each item of a slice.
SELECT m.metric_id, c.item_id, NULL AS detail, s.item_id IS NOT NULL AS value, NULL AS other_value
FROM $wanted m
JOIN slices c ON c.task = m.task AND c.slice = m.item_slice
LEFT JOIN scores s ON s.model = m.model AND s.protocol = m.protocol AND s.item_id = c.item_id
