-- Practitioners' answers to the items of a slice. `has_rating` counts a rating; other measures select by it.
SELECT m.metric_id, r.item_id, r.practitioner AS detail,
    CASE m.measure
        WHEN 'one' THEN 1
        WHEN 'correct' THEN r.correct::DOUBLE
        WHEN 'seconds' THEN r.seconds
        WHEN 'one_label' THEN (nullif(len(r.domains), 0) = 1)::DOUBLE
        WHEN 'has_rating' THEN (m.slice = 'rating=' || r.difficulty)::DOUBLE
    END AS value,
    NULL AS other_value
FROM $wanted m
JOIN slices c ON c.task = m.task AND c.slice = m.item_slice
JOIN responses r ON r.item_id = c.item_id
WHERE r.answer IS NOT NULL
    AND (m.slice NOT LIKE 'rating=%' OR m.measure = 'has_rating' OR m.slice = 'rating=' || r.difficulty)
