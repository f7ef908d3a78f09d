-- Whether each item of `item_slice` is also in `slice`.
SELECT m.metric_id, c.item_id, NULL AS detail, part.item_id IS NOT NULL AS value, NULL AS other_value
FROM $wanted m
JOIN slices c ON c.task = m.task AND c.slice = m.item_slice
LEFT JOIN slices part ON part.task = m.task AND part.slice = m.slice AND part.item_id = c.item_id
