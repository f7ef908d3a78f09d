// A published number: what it is, its recomputation, and its rows.
// Each of these counts some rows among many, and opens on those.
const COUNTS_SOME = `unreadable cut_off too_long refused logprob_tie majority_tie top_suspects negative_discrimination
  unchosen_options with_explanation with_difficulty share rating_share doses_left_out uncounted_replies
  uncounted_requests extraction_error_rate`.split(/\s+/);

async function numberView(id) {
  const number = await numberWithId(id);
  const rows = await rowsOf(number);
  const definition = new Map(release.definitions).get(number.metric);
  const isFunnel = number.basis === "funnel";
  const name = isFunnel ? stepName(number.slice) : (shortName(number.metric) ?? said(definition.description));
  const unit = number.unit === "share" ? "%" : "";
  const against = number.other_model && t("against {model}", { model: modelName(number.other_model) });
  const slice = number.slice.startsWith("vs=") ? number.item_slice : number.slice;
  const isRotated = number.protocol === "rotation" && ["accuracy", "accuracy_read"].includes(number.metric);
  const [low, high] = number.interval;
  return [
    el("p.lead", joined([modelName(number.model), against, ...(isFunnel ? [] : [taskName(number.task), number.protocol, sliceName(slice)])])),
    el("h1", `${name} `, el("span.value", number.text + unit)),
    el("p.how", joined([name !== said(definition.description) && said(definition.description), isRotated && t("The item counts as right only if every rotation is."), low && t("95% interval {low} to {high}", { low, high })])),
    verdict(number, rows, recomputed(number, rows, definition.arithmetic)),
    await rowsSection(number, rows),
    el("pre.quoted.signature", joined([`tcmqa trace ${number.metric_id}`, number.signature], "\n")),
  ];
}

function verdict(number, rows, again) {
  const precise = (value) => (number.unit === "share" ? `${figure(100 * value)}%` : figure(value));
  const facts = { count: counted(rows.length), published: precise(number.value), expected: counted(number.n) };
  const working = again && [again.working, precise(again.value)].filter(Boolean).join(" = ");
  if (!agrees(number, rows, again)) {
    const text = t("It does not agree. These {count} rows give {working}, but {published} was published, from {expected} rows.", { ...facts, working: working ?? "?" });
    return el("p.check.disagrees", { role: "alert" }, el("span", "✗"), el("span", text));
  }
  if (!again) return el("p.check", el("span", t("It is computed from these {count} rows. This page cannot repeat its statistic, which tcmqa verify does.", facts)));
  return el("p.check.agrees", el("span", "✓"), el("span", t("It agrees. Your browser recomputed it from its {count} rows: {working}.", { ...facts, working })));
}

/** The ways to narrow the rows, of which the first is the one to open on. */
function selections(number) {
  const all = ["all", t("All"), () => true];
  const those = (isSo) => [["counted", t("Those counted"), isSo], all];
  if (Object.hasOwn(OUTCOMES, number.metric)) return those(OUTCOMES[number.metric]);
  if (number.metric === "observed_items") return those((row) => row.value === raterCountOf(number));
  if (COUNTS_SOME.includes(number.metric)) return those((row) => row.value > 0);
  if (number.metric === "coverage") return [all, ["missing", t("Without a reply"), (row) => row.value === 0]];
  if (number.measure === "agrees") return [all, ["right", t("Agrees"), (row) => row.value === 1], ["wrong", t("Disagrees"), (row) => row.value < 1]];
  const scored = [all, ["right", t("Right"), (row) => row.value === 1], ["wrong", t("Not right"), (row) => row.value < 1]];
  if (number.basis === "pairs") return [...scored, ["different", t("Where they differ"), (row) => row.value !== row.other]];
  return /^(accuracy|f1|correct)/.test(number.measure ?? "") && number.basis !== "family" ? scored : [all];
}

async function rowsSection(number, rows) {
  const choices = selections(number);
  const byValue = { right: (row) => row.value === 1, wrong: (row) => row.value < 1 };
  const asked = here().asked.only;
  const [current, , isShown] = choices.find(([name]) => name === asked) ?? (Object.hasOwn(byValue, asked) ? [asked, "", byValue[asked]] : choices[0]);
  const labels = choices.map(([name, label, isSo]) => [name, `${label} ${counted(total(rows, isSo))}`]);
  return [choices.length > 1 && tabs(labels, current, "only"), await rowsTable(number, rows.filter(isShown))];
}

async function rowsTable(number, rows) {
  if (["parts", "family"].includes(number.basis)) return partsTable(rows);
  if (number.basis === "funnel" && number.slice === "rejected") return rejectionTable(rows.map((row) => row.rejection));
  const detail = detailColumn(number, rows);
  const value = { title: valueTitle(number), style: "right", cell: (row) => figure(row.value) };
  if (rows.length && rows.every((row) => row.item === null)) {
    const { shown, pager } = paged(rows);
    return [table([detail, value], shown), pager];
  }
  const otherTitle = number.other_model ? t("The other’s") : measureName(number.other_measure);
  const other = otherTitle && { title: otherTitle, style: "right", cell: (row) => figure(row.other) };
  const isCount = ["funnel", "items", "defects"].includes(number.basis) && rows.every((row) => row.value === 1);
  const rejected = (row) => el("a", { href: address(`/rejection/${row.rejection + 1}`) }, t("A rejected record"));
  const withLinks = rows.map((row) => (row.item === null ? { ...row, instead: rejected(row) } : row));
  return itemTable(withLinks, [detail, await answerColumns(number), !isCount && value, other]);
}

function valueTitle(number) {
  return shortName(number.measure) ?? t("Value");
}

function detailColumn(number, rows) {
  const titles = {
    responses: t("Practitioner"),
    funnel: t("File"),
    checks: t("Verdict"),
    spending: t("File"),
    audit: t("Likelier answer"),
    quality: t("Nobody chose"),
  };
  const pathOf = (id) => release.documents.find((one) => one.document_id === id)?.path;
  const cell = (row) => (number.basis === "funnel" ? pathOf(row.detail) : row.detail);
  return rows.some((row) => row.detail) && { title: titles[number.basis] ?? "", cell };
}

async function answerColumns(number) {
  if (!["scores", "pairs", "coverage", "estimates"].includes(number.basis)) return [];
  const sides = [[number.model, number.protocol], [number.other_model, number.other_protocol]].filter(([model]) => model);
  const column = async ([model, protocol]) => {
    const scored = await load(`scored/${entrantOf(model, protocol)}`);
    const title = sides.length === 1 ? t("Answer") : joined([modelName(model), number.model === number.other_model && protocol]);
    return { title, style: "answer", cell: (row) => answerCell(scored, row) };
  };
  return [await Promise.all(sides.map(column)), await readingColumn(number)];
}

/** A measure that goes by another reading than the headline's shows that one beside it. */
async function readingColumn(number) {
  const readings = {
    accuracy_read: ["reading", t("Careful reading")],
    accuracy_logprob: ["first_token", t("First token")],
    accuracy_majority: ["majority_answer", t("The samples’ vote")],
  };
  if (!Object.hasOwn(readings, number.measure)) return null;
  const [name, title] = readings[number.measure];
  const letters = await measureColumn(number.model, number.protocol, name);
  return letters.some((one) => one !== null) && { title, style: "answer", cell: (row) => (letters[row.item] === "" ? el("span.muted", t("none")) : letters[row.item]) };
}

function partsTable(rows) {
  const { shown, pager } = paged(rows);
  const link = (part) => el("a.n", { href: address(`/metric/${part.metric_id}`) }, part.text + (part.unit === "share" ? "%" : ""));
  const columns = [
    { title: t("Model"), style: "name", cell: ({ part }) => modelName(part.model) },
    { title: t("Value"), style: "right", cell: ({ part }) => link(part) },
    { title: t("Metric"), cell: ({ part }) => measureName(part.metric) },
    { title: t("Task"), cell: ({ part }) => joined([taskName(part.task), part.protocol]) },
    { title: t("Slice"), cell: ({ part }) => sliceName(part.slice) },
  ];
  return [table(columns, shown), pager];
}
