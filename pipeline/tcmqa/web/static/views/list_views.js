// All items with search and filters, and where two models differ.
function modelChoices() {
  return modelNames().map((model) => [model, modelName(model)]);
}

async function itemsView() {
  const { asked } = here();
  const sets = [
    ["task", t("Task"), taskName],
    ["source", t("Source"), String],
    ["domain", t("Domain"), domainName],
    ["status", t("Status"), statusName],
  ];
  let items = [...Array(release.items).keys()];
  if (asked.q?.trim()) items = [...new Set((await Promise.all([itemsWithId(asked.q), itemsWithText(asked.q)])).flat())];
  for (const [kind] of sets.filter(([name]) => asked[name])) {
    const kept = new Set(await members(kind, asked[kind]));
    items = items.filter((item) => kept.has(item));
  }
  const columns = [];
  for (const [name, isSo] of [["right", (score) => score === 1], ["wrong", (score) => score !== null && score < 1]]) {
    if (!asked[name]) continue;
    const scored = await headlineOf(asked[name]);
    items = items.filter((item) => isSo(scored.scores[item]));
    columns.push(modelColumn(asked[name], scored, items));
  }
  const any = ["", t("any")];
  const choicesOf = (kind, nameOf) => [...new Set([...setsOf(kind).map(([name]) => name), asked[kind]])].filter(Boolean).map((name) => [name, nameOf(name)]);
  const form = filterForm(
    t("Search"),
    el("label.search", t("Text or id"), el("input", { type: "search", name: "q", value: asked.q })),
    sets.map(([kind, label, nameOf]) => (setsOf(kind).length > 1 || Boolean(asked[kind])) && select(label, kind, [any, ...choicesOf(kind, nameOf)], asked[kind])),
    release.entrants.length > 0 && [select(t("Right for"), "right", [any, ...modelChoices()], asked.right), select(t("Wrong for"), "wrong", [any, ...modelChoices()], asked.wrong)],
  );
  const closed = release.has_closed_items && Boolean(asked.q) && el("p.note", t("Items from closed sources are found only by their ids."));
  return [el("h1", t("Items")), form, closed, await itemTable(items.map((item) => ({ item })), columns)];
}

function modelColumn(model, scored, items) {
  const protocols = model === "practitioners" ? [] : [...new Set(items.map((item) => scored.protocols[item]))];
  return { title: [modelName(model), el("div.note", joined(protocols))], style: "answer", cell: (row) => answerCell(scored, row) };
}

async function compareView() {
  const heading = el("h1", t("Where two models differ"));
  const { asked } = here();
  const first = asked.first ?? modelNames()[0];
  const second = asked.second ?? modelNames().find((model) => model !== first);
  if (!first || !second) return [heading, el("p.empty", t("This needs two scored models."))];
  const [ours, theirs] = await Promise.all([first, second].map(headlineOf));
  const shared = [...ours.scores.keys()].filter((item) => ours.scores[item] !== null && theirs.scores[item] !== null);
  const where = (isSo) => shared.filter((item) => isSo(ours.scores[item], theirs.scores[item]));
  const groups = { "": where((a, b) => a !== b), first: where((a, b) => a > b), second: where((a, b) => a < b) };
  const only = Object.hasOwn(groups, asked.only) ? asked.only : "";
  const better = (model, items) => t("{model} is better: {count}", { model: modelName(model), count: counted(items.length) });
  const choices = [["", `${t("Where they differ")} ${counted(groups[""].length)}`], ["first", better(first, groups.first)], ["second", better(second, groups.second)]];
  const columns = [modelColumn(first, ours, shared), modelColumn(second, theirs, shared)];
  return [
    heading,
    filterForm(t("Compare"), select(t("First"), "first", modelChoices(), first), select(t("Second"), "second", modelChoices(), second)),
    el("p.how", t("Items that both have a score on: {count}.", { count: counted(shared.length) })),
    tabs(choices, only, "only"),
    await itemTable(groups[only].map((item) => ({ item })), columns),
  ];
}
