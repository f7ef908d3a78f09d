-- What is counted at one step of the funnel.
SELECT m.metric_id, f.item_id, f.document_id AS detail, f.value, NULL AS other_value
FROM $wanted m
JOIN $funnel_rows f ON f.step = m.slice
