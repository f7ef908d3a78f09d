-- What a model spent in each run. Requests that nobody counted are in no sum of tokens or money.
SELECT m.metric_id, NULL AS item_id, s.record AS detail,
    CASE m.measure
        WHEN 'input_tokens' THEN s.input_tokens
        WHEN 'output_tokens' THEN s.output_tokens
        WHEN 'cost' THEN (s.input_tokens * price.input + s.output_tokens * price.output) / 1e6
        WHEN 'requests' THEN s.requests
        WHEN 'uncounted' THEN s.uncounted
    END AS value,
    NULL AS other_value
FROM $wanted m
JOIN spending s ON s.model = m.model
LEFT JOIN prices price ON price.model = m.model
