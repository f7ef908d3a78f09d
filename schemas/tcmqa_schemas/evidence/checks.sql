-- Whether each item that was checked against its page differs from it.
SELECT m.metric_id, c.item_id, c.verdict AS detail, c.verdict = 'wrong' AS value, NULL AS other_value
FROM $wanted m, checks c
WHERE c.verdict != 'pending'
