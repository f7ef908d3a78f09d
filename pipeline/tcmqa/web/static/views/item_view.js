// One item: its text, where it is printed, and what models and practitioners answered.
function isChoice(item) {
  return item.format.endsWith("_choice");
}

async function itemView(reference) {
  const found = await itemsWithId(reference);
  if (!found.length) throw new Problem(t("“{reference}” is no item of this release.", { reference }));
  if (found.length > 1) return [el("h1", t("“{reference}” stands for several items", { reference })), await itemTable(found.map((item) => ({ item })))];
  const item = await itemAt(found[0]);
  const asked = here().asked.copy ?? "1";
  const copy = /^\d+$/.test(asked) && item.copies[Math.min(Number(asked), item.copies.length) - 1];
  if (!copy) throw new Problem(t("There is no copy {asked} of this item.", { asked }));
  return el(
    "div.split",
    el("div", itemText(item), itemRemarks(item), reviewLink(item.item_id), copiesSection(item)),
    el("aside", await printedSection(item, copy)),
    el("div", repliesSection(item), ratersSection(item.facts?.responses, !item.is_disputed)),
  );
}

function reviewLink(entry) {
  return START.token && entry && el("p.note", el("a", { href: address("/review", { entry }) }, t("Decide on it at the review desk")));
}

/** `beside` gives what follows an option. */
function itemText(item, beside = () => null) {
  const option = (text, at) => {
    const letter = LETTERS[at];
    if (item.is_disputed) return el("li", el("b", letter), el("span", text), item.copies.some((copy) => copy.key.includes(letter)) && el("span.partly", t("a copy’s key")), beside(letter));
    const isKey = (item.key + (item.also_right ?? "")).includes(letter);
    return el(isKey ? "li.key" : "li", el("b", letter), el("span", text), isKey && el("span.good", { title: t("Key") }, "✓"), beside(letter));
  };
  const status = el(item.status === "kept" ? "span" : "span.bad", statusName(item.status));
  return [
    el("h1.lead", joined([t("Item {id}", { id: item.item_id }), item.task, status, item.is_by_ocr && t("read by OCR"), item.is_repaired && t("repaired")])),
    item.is_withheld ? el("p.empty", t("Its source is closed, so its text is not shown.")) : el("p.question", { lang: "zh" }, item.question),
    item.options ? el("ul.options", { lang: "zh" }, item.options.map(option)) : item.key && el("p.key", el("b", t("Key")), " ", item.key),
    item.also_right && el("p.note", t("Any one of {letters} is right.", { letters: [...item.key, ...item.also_right].sort().join(" / ") })),
    item.explanation && el("p.note", { lang: "zh" }, item.explanation),
    item.derived_from && el("p", el("a", { href: address(`/item/${item.derived_from}`) }, t("The case that it was built from"))),
    item.tags && el("p.note", joined(item.tags.map(([name, text]) => `${name}: ${text}`))),
  ];
}

function itemRemarks(item) {
  const { suspects = [], overlaps = [], item_quality: quality = [] } = item.facts ?? {};
  const behaviour = (one) => [
    t("Difficulty over {models} models: {difficulty}", { models: one.models, difficulty: one.difficulty.toFixed(2) }),
    one.discrimination !== null && t("discrimination {value}", { value: one.discrimination.toFixed(2) }),
    one.unchosen && t("nobody chose {letters}", { letters: [...one.unchosen].join(" ") }),
  ];
  return [
    item.doubts && el("div.warnings", t("Held, and not scored until the maintainer decides:"), el("ul", item.doubts.map((doubt) => el("li", said(doubt))))),
    item.warnings?.map((warning) => el("p.warnings", said(warning))),
    suspects.filter((one) => one.is_top).map((one) => el("p.warnings", t("Suspect key number {rank}: {agreeing} of {voices} able voices choose {answer}.", one))),
    overlaps.map((hit) => el("p.warnings", t("In the training data of {model}: {path}, line {line}.", hit))),
    item.decisions?.map((decision) => decisionOf(item, decision)),
    quality.map((one) => el("p.note", joined(behaviour(one)))),
  ];
}

function decisionOf(item, decision) {
  const actions = {
    keep: t("The maintainer kept it."),
    exclude: t("The maintainer excluded it."),
    correct: t("The maintainer corrected it."),
    repair: t("The maintainer made it from {id}, which was left out.", { id: decision.other_id }),
    merge: t("The maintainer found it to be the same as {id}.", { id: decision.other_id }),
    separate: t("The maintainer kept it apart from {id}.", { id: decision.other_id }),
  };
  const printed = [...new Set(item.copies.map((copy) => copy.key).filter(Boolean))].join(" / ");
  const sentences = [
    named(actions, decision.action),
    decision.answer && t("Key: printed as {before}, corrected to {after}.", { before: printed, after: decision.answer }),
    decision.defect && t("Defect: {name}.", { name: shortName(`defect=${decision.defect}`) }),
    decision.reason && t("Reason: {reason}", { reason: said(decision.reason) }),
  ];
  return el("p.warnings", joined(sentences, " "));
}

function differenceOf({ option, stretches }) {
  const stretch = ([printed, ours]) => (printed === ours ? printed : [printed && el("del", printed), ours && el("ins", ours)]);
  return el("p.difference", { lang: "zh" }, option && el("b", `${option} `), stretches.map(stretch));
}

function copyNotes(item, copy) {
  const keysDiffer = item.copies.some((other) => other.key !== item.key) && copy.extractor !== "repair";
  const moves = copy.order && [...copy.order].map((letter, at) => `${LETTERS[at]}→${letter}`).join(" ");
  return present([
    ["exact", "near"].includes(copy.merged) && el("p.note", copy.merged === "exact" ? t("Merged as an exact copy: the same but for width, spacing, punctuation, script or the order of options.") : t("Merged as a near copy: the same options and correct text, and a question that differs only in framing words or a typo.")),
    copy.differences && [el("p.note", el("del", t("as printed")), " → ", el("ins", t("in the item"))), copy.differences.map(differenceOf)],
    moves && el("p.note", t("It prints the options in another order ({moves}), so its key {printed} is the item’s {key}.", { moves, printed: copy.key_as_printed, key: copy.key })),
    keysDiffer && copy.key && el("p", t("Its key:"), " ", el("b", copy.key), " ", keyText(item, copy.key)),
    item.copies.length > 1 || !item.doubts ? copy.doubts?.map((doubt) => el("p.note", t("This copy is doubted: {doubt}", { doubt: said(doubt) }))) : null,
  ]);
}

function keyText(item, key) {
  return item.options && el("span", { lang: "zh" }, [...key].map((letter) => item.options[LETTERS.indexOf(letter)]).join("、"));
}

function copiesSection(item, withLinks = true) {
  const notes = item.copies.map((copy) => copyNotes(item, copy));
  if (item.copies.length === 1 && !notes[0].length) return null;
  const one = (copy, at) => el("li", withLinks ? el("a", { href: changed({ copy: at + 1 }) }, placeText(copy)) : placeText(copy), notes[at]);
  return [el("h2", t("Printed copies")), el("ul.records", item.copies.map(one))];
}

async function printedSection(item, copy) {
  const number = String(item.copies.indexOf(copy) + 1);
  const choices = item.copies.map((one, at) => [String(at + 1), t("Copy {number}", { number: at + 1 })]);
  const facts = [placeText(copy), copy.source_id && t("its id there: {id}", { id: copy.source_id }), t("read by: {name}", { name: extractorName(copy.extractor) })];
  return [el("h2", t("Where it is printed")), choices.length > 1 && tabs(choices, number, "copy"), el("p.note", joined(facts)), sheetsOf(await entry("places", copy.place))];
}

function ratersSection(responses, hasKey) {
  const outcome = (one) => (one.correct !== null ? tick(Number(one.correct)) : one.score !== undefined && el("span.partly", one.score.toFixed(2)));
  const answer = (one) => [
    joined([one.answer, hasKey && outcome(one), one.flagged && el("span.bad", t("flagged"))], " "),
    one.reading && one.reading !== one.answer && el("div.note", t("Read as: {reading}", one)),
  ];
  const columns = [
    { title: t("Practitioner"), style: "name", cell: (one) => one.practitioner },
    { title: t("Answer"), style: responses?.some((one) => one.reading) ? "written" : undefined, cell: answer },
    { title: t("Difficulty"), style: "right", cell: (one) => figure(one.difficulty) },
    { title: t("Seconds"), style: "right", cell: (one) => one.seconds?.toFixed(0) },
    { title: t("Domain"), cell: (one) => joined(one.domains.map(domainName)) },
  ];
  return responses && [el("h2", t("Practitioners")), table(columns, responses)];
}
