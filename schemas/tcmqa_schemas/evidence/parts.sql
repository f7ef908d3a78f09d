-- Other numbers, each with a weight, a sign or a standard error. Computing the number writes its `metric_parts`.
SELECT m.metric_id, NULL AS item_id, p.part_id AS detail, part.value, p.other_value
FROM $wanted m
JOIN metric_parts p ON p.metric_id = m.metric_id
JOIN $numbers part ON part.metric_id = p.part_id
