-- A model's measure on each item of its sample, with the item's stratum and the number of items in its task.
SELECT m.metric_id, s.item_id, p.document_id || '/' || i.format AS detail, $measure AS value, t.size AS other_value
FROM $wanted m
JOIN slices c ON c.task = m.task AND c.slice = m.item_slice
JOIN scores s ON s.model = m.model AND s.protocol = m.protocol AND s.item_id = c.item_id
JOIN items i ON i.item_id = c.item_id
JOIN item_sources p ON p.item_id = c.item_id AND p.merged IS NULL
JOIN (SELECT task, count(*) AS size FROM slices WHERE slice = 'all' GROUP BY task) t ON t.task = m.task
