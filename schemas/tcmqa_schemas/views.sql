-- The method's result tables, as selections of the numbers. Every row keeps its metric_id.

CREATE VIEW published AS
SELECT metric_id, model, protocol, task, metric, slice, value, ci_low, ci_high, n FROM numbers;

CREATE VIEW primary_scores AS
SELECT p.* FROM published p LEFT JOIN tasks t ON t.task = p.task
WHERE p.model IS NOT NULL AND (p.metric = t.measure OR p.metric = 'macro_average');

CREATE VIEW estimates AS SELECT * FROM published WHERE ends_with(metric, '_estimate');

-- An estimate stands beside the ranks, and has none.
CREATE VIEW leaderboard AS
WITH standing AS (
    SELECT model, protocol, task,
        max(value) FILTER (metric = 'rank')::INTEGER AS rank,
        max(value) FILTER (metric = 'rank_best')::INTEGER AS rank_best,
        max(value) FILTER (metric = 'rank_worst')::INTEGER AS rank_worst,
        max(value) FILTER (metric = 'coverage') AS coverage,
        avg(max(value) FILTER (metric = 'coverage')) OVER (PARTITION BY model, protocol) AS mean_coverage
    FROM metrics WHERE slice = 'all' GROUP BY model, protocol, task
)
SELECT p.task, p.protocol, s.rank, p.model, m.family, m.parameters, p.metric, p.value, p.ci_low, p.ci_high, p.n,
    coalesce(s.rank_best, s.rank) AS rank_best, coalesce(s.rank_worst, s.rank) AS rank_worst,
    coalesce(s.coverage, if(s.rank IS NULL, s.mean_coverage, 1)) AS coverage,
    (SELECT is_partial FROM release) AS partial_run, p.metric_id
FROM (FROM primary_scores UNION ALL FROM estimates) p
JOIN standing s ON s.model = p.model AND s.protocol = p.protocol AND s.task = p.task
JOIN models m ON m.model = p.model
WHERE p.slice = 'all' AND NOT (s.rank IS NOT NULL AND ends_with(p.metric, '_estimate'))
ORDER BY p.task != 'all tasks', p.task, p.protocol != 'tcmqa', p.protocol, s.rank NULLS LAST, p.model;

CREATE VIEW rankings AS
SELECT p.task, p.protocol, p.slice, r.value::INTEGER AS rank, p.model, p.metric, p.value, p.ci_low, p.ci_high, p.n,
    p.metric_id
FROM primary_scores p
JOIN metrics r ON r.metric = 'rank' AND r.model = p.model AND r.protocol = p.protocol AND r.task = p.task
    AND r.slice = p.slice
ORDER BY p.task != 'all tasks', p.task, p.protocol, p.slice, rank, p.model;

CREATE VIEW funnel AS
SELECT slice AS step, value::BIGINT AS count, metric_id FROM corpus_metrics WHERE metric = 'funnel'
ORDER BY list_position(['documents', 'pages', 'records', 'rejected', 'valid', 'merged', 'distinct', 'derived',
    'held', 'conflict', 'flagged', 'excluded', 'beyond the limit', 'scored'], slice);

CREATE VIEW votes AS
SELECT item_id, practitioner, correct::DOUBLE AS correct, difficulty::DOUBLE AS rating, seconds,
    CASE WHEN len(domains) > 0 THEN (len(domains) = 1)::DOUBLE END AS one_label
FROM responses WHERE answer IS NOT NULL;

CREATE VIEW composition AS
SELECT * FROM published WHERE model IS NULL AND metric != 'funnel' AND slice IN ('all', 'single', 'multi');

CREATE VIEW domains AS SELECT * FROM published WHERE slice LIKE 'domain=%' OR metric = 'one_label_share';

CREATE VIEW ratings AS SELECT * FROM published WHERE slice LIKE 'rating=%';

CREATE VIEW by_source AS SELECT * FROM primary_scores WHERE slice LIKE 'source=%' OR slice LIKE 'subject=%';

CREATE VIEW by_size AS
SELECT task, protocol, family, model, parameters, value, ci_low, ci_high, metric_id FROM leaderboard
WHERE parameters IS NOT NULL AND rank IS NOT NULL;

CREATE VIEW channels AS
SELECT * FROM published
WHERE slice = 'single' AND metric IN ('accuracy', 'accuracy_read', 'accuracy_logprob', 'channel_gap', 'unreadable');

CREATE VIEW multi_answer AS
SELECT * FROM published WHERE slice = 'multi' AND metric IN ('accuracy', 'precision', 'recall', 'f1', 'options_named');

CREATE VIEW against_practitioners AS
SELECT p.* FROM published p JOIN tasks t ON t.task = p.task
WHERE slice IN ('subset', 'hard_subset') AND metric IN (t.measure, 'difference', 'mcnemar_p', 'paired_t_p', 'holm_p');

CREATE VIEW rater_agreement AS
SELECT * FROM published
WHERE metric IN ('observed_items', 'expected_items', 'observed_ratio', 'chi2', 'chi2_p', 'fleiss_kappa');

CREATE VIEW consensus AS SELECT * FROM primary_scores WHERE slice LIKE 'consensus=%';

CREATE VIEW by_difficulty AS SELECT * FROM primary_scores WHERE slice LIKE 'difficulty=%';

CREATE VIEW item_agreement AS
SELECT * FROM published WHERE metric IN ('cohen_kappa', 'both_right', 'model_only', 'practitioners_only', 'neither');

CREATE VIEW calibration AS SELECT * FROM published WHERE slice LIKE 'margin=%' OR metric LIKE 'margin%';

CREATE VIEW full_and_hard AS
SELECT * FROM primary_scores WHERE slice IN ('all', 'hard')
UNION ALL SELECT * FROM published WHERE metric = 'hard_gap';

CREATE VIEW costs AS
SELECT p.*, CASE WHEN p.metric IN ('cost', 'spent') THEN price.currency END AS currency
FROM published p LEFT JOIN prices price ON price.model = p.model
WHERE p.metric_id IN (SELECT metric_id FROM metrics WHERE basis IN ('tokens', 'spending'))
ORDER BY p.model, p.slice, p.metric;

CREATE VIEW merges AS
SELECT s.item_id, s.merged, i.question, coalesce(s.printed_question, i.question) AS printed_question,
    d.path, s.page, s.line,
    CASE s.merged
        WHEN 'exact' THEN 'the same question and options, but for width, spacing, punctuation, script or option order'
        WHEN 'decided' THEN 'the maintainer found them to be the same'
        ELSE 'the same options and correct text; the questions differ only in framing words or a typo'
    END AS why
FROM item_sources s JOIN items i ON i.item_id = s.item_id JOIN documents d ON d.document_id = s.document_id
WHERE s.merged IS NOT NULL;
