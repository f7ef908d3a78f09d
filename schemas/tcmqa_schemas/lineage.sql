-- Exactly the rows that each number was computed from. $measure and $other_measure pick a column of `scores`
-- by the name that the number gives.

CREATE VIEW numbers AS SELECT * FROM metrics UNION ALL SELECT * FROM corpus_metrics;

CREATE VIEW metric_rows AS
SELECT * FROM (
    SELECT m.metric_id, s.item_id, NULL::TEXT AS detail, $measure AS value, $other_measure AS other_value
    FROM metrics m
    JOIN slices c ON c.task = m.task AND c.slice = m.item_slice
    JOIN scores s ON s.model = m.model AND s.protocol = m.protocol AND s.item_id = c.item_id
    WHERE m.basis = 'scores' AND (m.slice NOT LIKE 'margin=%' OR s.margin_bin = m.slice)
UNION ALL
    SELECT * FROM (
        SELECT m.metric_id, s.item_id, NULL, $measure, $theirs AS other_value
        FROM metrics m
        JOIN slices c ON c.task = m.task AND c.slice = m.item_slice
        JOIN scores s ON s.model = m.model AND s.protocol = m.protocol AND s.item_id = c.item_id
        JOIN scores o ON o.model = m.other_model AND o.protocol = m.other_protocol AND o.item_id = c.item_id
        WHERE m.basis = 'pairs'
    ) WHERE other_value IS NOT NULL
UNION ALL
    SELECT m.metric_id, c.item_id, NULL, (s.item_id IS NOT NULL)::DOUBLE, NULL
    FROM metrics m
    JOIN slices c ON c.task = m.task AND c.slice = m.item_slice
    LEFT JOIN scores s ON s.model = m.model AND s.protocol = m.protocol AND s.item_id = c.item_id
    WHERE m.basis = 'coverage'
UNION ALL
    SELECT m.metric_id, v.item_id, v.practitioner,
        CASE m.measure
            WHEN 'correct' THEN v.correct WHEN 'seconds' THEN v.seconds WHEN 'one_label' THEN v.one_label
            WHEN 'has_rating' THEN (m.slice = 'rating=' || v.rating::INTEGER)::DOUBLE
        END, NULL
    FROM metrics m
    JOIN slices c ON c.task = m.task AND c.slice = m.item_slice
    JOIN votes v ON v.item_id = c.item_id
    WHERE m.basis = 'responses'
        AND (m.slice NOT LIKE 'rating=%' OR m.measure = 'has_rating' OR m.slice = 'rating=' || v.rating::INTEGER)
UNION ALL
    SELECT m.metric_id, NULL, f.metric_id, f.value, (f.model = m.model AND f.slice = m.slice)::DOUBLE
    FROM metrics m
    JOIN metrics f ON f.metric = m.measure AND f.protocol = m.protocol AND f.task = m.task AND f.item_slice = m.item_slice
    WHERE m.basis = 'family'
UNION ALL
    SELECT p.metric_id, NULL, p.part_id, part.value, p.other_value
    FROM metric_parts p JOIN metrics part ON part.metric_id = p.part_id
UNION ALL
    SELECT m.metric_id, i.item_id, NULL,
        CASE m.measure
            WHEN 'one' THEN 1 WHEN 'chance' THEN i.chance
            WHEN 'has_explanation' THEN (i.explanation IS NOT NULL)::DOUBLE
            WHEN 'has_difficulty' THEN (i.difficulty IS NOT NULL)::DOUBLE
        END, NULL
    FROM corpus_metrics m
    JOIN slices c ON c.task = m.task AND c.slice = m.item_slice
    JOIN items i ON i.item_id = c.item_id
    WHERE m.basis = 'items'
UNION ALL
    SELECT m.metric_id, c.item_id, NULL, (part.item_id IS NOT NULL)::DOUBLE, NULL
    FROM corpus_metrics m
    JOIN slices c ON c.task = m.task AND c.slice = m.item_slice
    LEFT JOIN slices part ON part.task = m.task AND part.slice = m.slice AND part.item_id = c.item_id
    WHERE m.basis = 'membership'
UNION ALL
    SELECT m.metric_id, f.item_id, f.document_id, f.value, NULL
    FROM corpus_metrics m JOIN funnel_rows f ON f.step = m.slice
    WHERE m.basis = 'funnel'
UNION ALL
    SELECT m.metric_id, c.item_id, c.verdict, (c.verdict = 'wrong')::DOUBLE, NULL
    FROM corpus_metrics m, checks c
    WHERE m.basis = 'checks' AND c.verdict != 'pending'
) WHERE value IS NOT NULL;
