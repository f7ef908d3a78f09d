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
  if (slice.startsWith("domain=")) return domainName(slice.slice("domain=".length));
  const names = {
    all: t("all items"),
    single: t("single-answer items"),
    multi: t("multi-answer items"),
    subset: t("the practitioners’ subset"),
    hard: t("the hard subset"),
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

function measureName(measure) {
  const names = {
    accuracy: t("Accuracy"),
    precision: t("Precision"),
    recall: t("Recall"),
    f1: "F1",
    f1_guarded: t("F1, opposites apart"),
    f1_tau_065: "F1, τ = 0.65",
    f1_tau_075: "F1, τ = 0.75",
    dose_cosine: t("Dose cosine"),
    dose_mae: t("Dose error (g)"),
    doses_left_out: t("Doses not in grams"),
    accuracy_rotation_mean: t("Mean over rotations"),
    accuracy_majority: t("Accuracy of the vote"),
    sample_agreement: t("Agreement of samples"),
    macro_average: t("Mean of tasks"),
    difference: t("Difference"),
    rank: t("Rank"),
    items: t("Items"),
    chance: t("Chance"),
    coverage: t("Coverage"),
    unreadable: t("Unreadable"),
    both_right: t("Both right"),
    model_only: t("Model only"),
    practitioners_only: t("Practitioners only"),
    neither: t("Neither"),
  };
  return named(names, measure);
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
