-- A statistic of each item of a task, over the models that answered all of it.
SELECT m.metric_id, q.item_id, q.unchosen AS detail,
    CASE m.measure
        WHEN 'difficulty' THEN q.difficulty
        WHEN 'discrimination' THEN q.discrimination
        WHEN 'is_negative' THEN (q.discrimination < 0)::DOUBLE
        WHEN 'has_unchosen' THEN (q.unchosen != '')::DOUBLE
        WHEN 'variance' THEN q.variance
    END AS value,
    if(m.other_measure = 'covariance', q.covariance, NULL) AS other_value
FROM $wanted m
JOIN item_quality q ON q.task = m.task
