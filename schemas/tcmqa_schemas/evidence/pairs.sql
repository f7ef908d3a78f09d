-- Two models' measure, on the items of a slice where both have it, with the item's cluster.
-- For speed, `_ScoreArrays` in metrics/evidence.py takes a shortcut to the same rows; a test compares the two.
SELECT m.metric_id, s.item_id, i.cluster AS detail, $measure AS value, $their_measure AS other_value
FROM $wanted m
JOIN slices c ON c.task = m.task AND c.slice = m.item_slice
JOIN scores s ON s.model = m.model AND s.protocol = m.protocol AND s.item_id = c.item_id
JOIN scores o ON o.model = m.other_model AND o.protocol = m.other_protocol AND o.item_id = c.item_id
JOIN items i ON i.item_id = c.item_id
WHERE NOT isnan(other_value)
