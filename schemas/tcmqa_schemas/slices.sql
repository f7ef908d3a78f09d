-- Which scored items belong to which slice, and the practitioners' subset.

CREATE TABLE items AS
SELECT * REPLACE (
    CASE
        WHEN len(options) = 0 THEN NULL
        WHEN len(answer) = 1 THEN (1 + len(also_right)) / len(options)
        ELSE 1 / (pow(2, len(options)) - len(options) - 1)
    END AS chance
)
FROM corpus_items;

-- A flag without an answer is no vote. A text is neither right nor wrong, and has no majority.
CREATE TABLE responses AS
SELECT given.* REPLACE (
    CASE WHEN len(options) > 0 THEN
        given.answer = items.answer OR (len(given.answer) = 1 AND contains(also_right, given.answer))
    END AS correct
)
FROM given JOIN items USING (item_id);

CREATE TABLE subset AS
SELECT item_id,
    bool_and(len(options) > 0) AS has_majority,
    count(*)::DOUBLE AS raters,
    count_if(correct)::DOUBLE AS raters_correct,
    (2 * count_if(correct) > count(*))::DOUBLE AS accuracy,
    floor(avg(responses.difficulty) + 0.5)::INTEGER AS level,
    list_distinct(flatten(list(domains))) AS domains
FROM responses JOIN items USING (item_id)
WHERE scored AND responses.answer IS NOT NULL
GROUP BY item_id
HAVING count(*) = getvariable('raters');

-- An item printed in two tasks counts in both.
CREATE TABLE slices AS
WITH copies AS (
    SELECT item_sources.task, item_id, path, item_sources.subject, answer, len(options) > 0 AS is_choice
    FROM item_sources JOIN items USING (item_id) JOIN documents USING (document_id)
    WHERE scored
), rated AS (
    SELECT DISTINCT task, subset.* FROM copies JOIN subset USING (item_id)
)
SELECT task, 'all' AS slice, item_id FROM copies
UNION SELECT task, if(len(answer) = 1, 'single', 'multi'), item_id FROM copies WHERE is_choice
UNION SELECT task, 'source=' || path, item_id FROM copies
UNION SELECT task, 'subject=' || subject, item_id FROM copies WHERE subject IS NOT NULL
UNION SELECT task, 'subset', item_id FROM rated
UNION SELECT task, 'consensus=' || raters_correct::INTEGER, item_id FROM rated WHERE has_majority
UNION SELECT task, 'difficulty=' || level, item_id FROM rated WHERE level IS NOT NULL
UNION SELECT task, 'domain=' || unnest(domains), item_id FROM rated;
