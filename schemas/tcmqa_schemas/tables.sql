-- The published tables. docs/tables.md explains their columns. `scores` also has a column per measure.

CREATE TABLE release (
    release_id TEXT, format_version INTEGER, tcmqa_version TEXT, created TEXT, title TEXT,
    item_limit INTEGER, is_partial BOOLEAN, settings TEXT, digests TEXT
);
COMMENT ON TABLE release IS 'One row: what this file is. With item_limit set, it is a partial trial run';

CREATE TABLE inputs (kind TEXT, path TEXT, sha256 TEXT);
COMMENT ON TABLE inputs IS 'A file, other than a source, that the release was made from';

CREATE TABLE documents (
    document_id TEXT, path TEXT, sha256 TEXT, pages INTEGER, status TEXT, reason TEXT,
    license TEXT, credit TEXT, redistribute BOOLEAN
);
COMMENT ON TABLE documents IS 'A source file';

CREATE TABLE leftovers (document_id TEXT, page INTEGER, line INTEGER, reason TEXT, text TEXT);
COMMENT ON TABLE leftovers IS 'A line of a document that is part of no item';

CREATE TABLE rejections (
    document_id TEXT, page INTEGER, line INTEGER, reason TEXT, text TEXT, stage TEXT, source_id TEXT
);
COMMENT ON TABLE rejections IS 'A record that was left out, with its place and reason';

CREATE TABLE items (
    item_id TEXT, task TEXT, format TEXT, question TEXT, options TEXT[], answer TEXT, explanation TEXT,
    difficulty TEXT, status TEXT, scored BOOLEAN, subject TEXT, hints TEXT, warnings TEXT[], ocr BOOLEAN,
    hard BOOLEAN, derived_from TEXT, chance DOUBLE
);
COMMENT ON TABLE items IS 'A distinct item';

CREATE TABLE item_sources (
    item_id TEXT, document_id TEXT, source_id TEXT, page INTEGER, line INTEGER, number INTEGER,
    boxes STRUCT(page INTEGER, x0 FLOAT, y0 FLOAT, x1 FLOAT, y1 FLOAT)[],
    answer_document_id TEXT, answer_page INTEGER, answer_line INTEGER,
    answer_boxes STRUCT(page INTEGER, x0 FLOAT, y0 FLOAT, x1 FLOAT, y1 FLOAT)[],
    extractor TEXT, ocr BOOLEAN, task TEXT, subject TEXT,
    option_order TEXT, printed_answer TEXT, printed_question TEXT, merged TEXT
);
COMMENT ON TABLE item_sources IS 'One printed copy of an item';

CREATE TABLE aliases (alias_id TEXT, item_id TEXT, option_order TEXT);
COMMENT ON TABLE aliases IS 'An id that is valid for an item: its own, a near copy''s, or one from before a correction';

CREATE TABLE responses (
    item_id TEXT, practitioner TEXT, answer TEXT, correct BOOLEAN, domains TEXT[], difficulty INTEGER,
    seconds DOUBLE, flagged BOOLEAN, origin TEXT, line INTEGER
);
COMMENT ON TABLE responses IS 'A practitioner''s response to an item, under a pseudonym';

CREATE TABLE decisions (item_id TEXT, position INTEGER, action TEXT, answer TEXT, corrects_text BOOLEAN, reason TEXT);
COMMENT ON TABLE decisions IS 'A decision of the maintainer';

CREATE TABLE checks (item_id TEXT, verdict TEXT, note TEXT);
COMMENT ON TABLE checks IS 'A randomly drawn item, checked against its page';

CREATE TABLE problems (model TEXT, origin TEXT, line INTEGER, kind TEXT, reason TEXT);
COMMENT ON TABLE problems IS 'A recorded reply, response or decision that could not be used, or not wholly';

CREATE TABLE tasks (task TEXT, format TEXT, measure TEXT, is_choice BOOLEAN);
COMMENT ON TABLE tasks IS 'A task that has scored items, and its primary measure';

CREATE TABLE slices (task TEXT, slice TEXT, item_id TEXT);
COMMENT ON TABLE slices IS 'A scored item''s membership of a slice';

CREATE TABLE hard_subsets (task TEXT, origin TEXT, size INTEGER, models TEXT[], spread TEXT, right_or_wrong BOOLEAN);
COMMENT ON TABLE hard_subsets IS 'Where a task''s hard subset comes from';

CREATE TABLE models (
    model TEXT, name TEXT, family TEXT, parameters DOUBLE, engine TEXT, revision TEXT, dtype TEXT,
    status TEXT, reason TEXT
);
COMMENT ON TABLE models IS 'A configured model: complete, partial, failed or not run';

CREATE TABLE signatures (model TEXT, protocol TEXT, signature TEXT, settings TEXT);
COMMENT ON TABLE signatures IS 'All that produced a model''s numbers under a protocol';

CREATE TABLE prompts (protocol TEXT, item_id TEXT, rotation INTEGER, prompt TEXT);
COMMENT ON TABLE prompts IS 'What engines were asked, before the model''s chat template';

CREATE TABLE predictions (
    model TEXT, protocol TEXT, item_id TEXT, output TEXT, finish TEXT, rotation INTEGER, option_order TEXT,
    letter_logprobs DOUBLE[], first_is_letter BOOLEAN, shard TEXT, shard_row INTEGER,
    reasoning TEXT, thought TEXT, input_tokens INTEGER, output_tokens INTEGER
);
COMMENT ON TABLE predictions IS 'A raw reply, and where it is stored';

CREATE TABLE metrics (
    metric_id TEXT, model TEXT, protocol TEXT, task TEXT, metric TEXT, slice TEXT,
    value DOUBLE, ci_low DOUBLE, ci_high DOUBLE, n BIGINT, signature TEXT,
    basis TEXT, item_slice TEXT, measure TEXT, other_measure TEXT, other_model TEXT, other_protocol TEXT
);
COMMENT ON TABLE metrics IS 'A published number about a model or the practitioners';

CREATE TABLE corpus_metrics AS SELECT * FROM metrics;
COMMENT ON TABLE corpus_metrics IS 'A published number about the corpus; it has no model or protocol';

CREATE TABLE metric_parts (metric_id TEXT, part_id TEXT, other_value DOUBLE);
COMMENT ON TABLE metric_parts IS 'A number that another is computed from';

CREATE TABLE metric_definitions (metric TEXT, description TEXT, unit TEXT);
COMMENT ON TABLE metric_definitions IS 'What a metric means';
