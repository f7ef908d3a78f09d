-- The p-values of all tests of one kind on the same items, with the number's own marked.
SELECT m.metric_id, NULL AS item_id, f.metric_id AS detail, f.value,
    f.model = m.model AND f.slice = m.slice AS other_value
FROM $wanted m
JOIN $numbers f ON f.metric = m.measure AND f.protocol = m.protocol AND f.task = m.task AND f.item_slice = m.item_slice
