// The names that a release stores, in the reader's language. One that is not listed is shown as it is.
function named(names, name) {
  return Object.hasOwn(names, name) ? names[name] : name;
}

function statusName(status) {
  return named({ kept: t("kept"), held: t("held"), flagged: t("flagged"), conflict: t("conflict"), excluded: t("excluded") }, status);
}

function modelName(model) {
  return model === "practitioners" ? t("Practitioners") : model;
}

function taskName(task) {
  return task === "all tasks" ? t("all tasks") : task;
}

function domainName(domain) {
  return Object.hasOwn(release.domains, domain) ? said(release.domains[domain]) : domain;
}

function sliceName(slice) {
  const [kind, ...parts] = slice.split("=");
  const name = parts.join("=");
  const kinds = {
    domain: domainName(name),
    source: name,
    subject: name,
    named: name,
    defect: shortName(slice),
    consensus: t("{name} raters right", { name }),
    difficulty: t("difficulty {name}", { name }),
    rating: t("difficulty {name}", { name }),
    margin: t("margin {name}", { name }),
    vs: t("against {model}", { model: name }),
    vs_protocol: t("against {model}", { model: name }),
  };
  if (parts.length) return Object.hasOwn(kinds, kind) ? kinds[kind] : slice;
  const names = {
    all: t("all items"),
    single: t("single-answer items"),
    multi: t("multi-answer items"),
    subset: t("the practitioners’ subset"),
    hard: t("the hard subset"),
    hard_subset: t("the subset’s hard items"),
    unsuspected: t("without alarmed items and disputed keys"),
    sample: t("its sample"),
    common: t("common items"),
    seen: t("items in its training data"),
    unseen: t("items not in its training data"),
  };
  return named(names, slice);
}

function stepName(step) {
  const names = {
    documents: t("documents"),
    pages: t("pages"),
    records: t("records"),
    rejected: t("rejected"),
    valid: t("valid"),
    merged: t("merged"),
    distinct: t("distinct"),
    derived: t("derived"),
    scored: t("scored"),
    "beyond the limit": t("beyond the limit"),
  };
  return named(names, statusName(step));
}

/** Null for one that has no short name. */
function shortName(name) {
  return Object.hasOwn(release.names, name) ? said(release.names[name]) : null;
}

function measureName(measure) {
  return shortName(measure) ?? measure;
}

function extractorName(extractor) {
  return named({ layout: t("rules"), llm: t("a model"), bank: t("a bank’s row"), table: t("a table’s row"), repair: t("the maintainer’s repair"), recognition: t("built from a case") }, extractor);
}

function ruleName(rule) {
  const names = {
    unreadable: t("unreadable"),
    correction: t("correction"),
    "option text": t("option text"),
    "only letter": t("only letter"),
    "called wrong": t("called wrong"),
    "called correct": t("called correct"),
    "answer label": t("answer label"),
    "choosing verb": t("choosing verb"),
    "opening letters": t("opening letters"),
    "restated question": t("restated question"),
    "closing letters": t("closing letters"),
  };
  return named(names, rule);
}
