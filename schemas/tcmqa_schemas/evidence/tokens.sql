-- What each of a model's published replies took, under all protocols or the one that the slice names. A reply that
-- serves several items or protocols is one row. A count of 0 for some text is no count, as in spending/tally.py.
SELECT m.metric_id, r.item_id, r.shard || ':' || r.shard_row AS detail,
    CASE m.measure
        WHEN 'input_tokens' THEN r.taken
        WHEN 'output_tokens' THEN r.given
        WHEN 'cost' THEN (r.taken * price.input + r.given * price.output) / 1e6
        WHEN 'uncounted' THEN (r.taken IS NULL OR r.given IS NULL)::INTEGER
    END AS value,
    NULL AS other_value
FROM $wanted m
JOIN (
    SELECT w.metric_id, p.shard, p.shard_row, min(p.item_id) AS item_id, bool_or(p.finish IN ('stop', 'length')) AS was_run,
        any_value(nullif(p.input_tokens, 0)) AS taken,
        any_value(p.output_tokens) FILTER (p.output_tokens > 0 OR (p.output = '' AND p.input_tokens > 0)) AS given
    FROM $wanted w JOIN predictions p ON p.model = w.model
    WHERE w.slice IN ('all', 'protocol=' || p.protocol)
    GROUP BY ALL
) r ON r.metric_id = m.metric_id
LEFT JOIN prices price ON price.model = m.model
WHERE r.was_run OR r.taken IS NOT NULL OR r.given IS NOT NULL
