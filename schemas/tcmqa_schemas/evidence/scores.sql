-- One model's measure on each item of a slice, or on those of them in one bin of the margin.
-- For speed, `_ScoreArrays` in metrics/evidence.py takes a shortcut to the same rows; a test compares the two.
SELECT m.metric_id, s.item_id, NULL AS detail, $measure AS value, $other_measure AS other_value
FROM $wanted m
JOIN slices c ON c.task = m.task AND c.slice = m.item_slice
JOIN scores s ON s.model = m.model AND s.protocol = m.protocol AND s.item_id = c.item_id
WHERE m.slice NOT LIKE 'margin=%' OR s.margin_bin = m.slice
