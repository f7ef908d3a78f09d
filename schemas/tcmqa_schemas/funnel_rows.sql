-- What is counted at each step from pages to scored items.
WITH copies AS (
    SELECT * FROM item_sources WHERE extractor != 'recognition'
), rejected AS (
    SELECT * FROM rejections WHERE stage NOT IN ('recognition', 'examples')
)
SELECT 'documents' AS step, document_id, NULL::TEXT AS item_id, 1::DOUBLE AS value FROM documents WHERE status NOT IN ('skipped', 'page')
UNION ALL SELECT 'pages', document_id, NULL, pages FROM documents WHERE pages > 0
UNION ALL SELECT 'records', document_id, item_id, 1 FROM copies
UNION ALL SELECT 'records', document_id, NULL, 1 FROM rejected
UNION ALL SELECT 'rejected', document_id, NULL, 1 FROM rejected
UNION ALL SELECT 'valid', document_id, item_id, 1 FROM copies
UNION ALL SELECT 'merged', document_id, item_id, 1 FROM copies WHERE merged IS NOT NULL
UNION ALL SELECT CASE WHEN derived_from IS NULL THEN 'distinct' ELSE 'derived' END, NULL, item_id, 1 FROM items
UNION ALL SELECT status, NULL, item_id, 1 FROM items WHERE status != 'kept'
UNION ALL SELECT CASE WHEN scored THEN 'scored' ELSE 'beyond the limit' END, NULL, item_id, 1 FROM items WHERE status = 'kept'
