// One entry of the queue: why it is there, its text, and its pages.
function voteText(votes, isChosen) {
  const count = (tally) => Object.entries(tally ?? {}).reduce((sum, [answer, voices]) => sum + (isChosen(answer) ? voices : 0), 0);
  const [models, raters] = [count(votes.models), count(votes.raters)];
  return joined([models > 0 && t("models: {count}", { count: models }), raters > 0 && t("raters: {count}", { count: raters })]);
}

function sideText({ item, votes }, others = []) {
  const tally = (letter) => el("small.votes", voteText(votes, (answer) => answer.includes(letter)));
  const earlier = item.decisions?.map((decision) => decisionOf(item, decision));
  const link = el("p.note", el("a", { href: address(`/item/${item.item_id}`), target: "_blank" }, t("All its replies")), others);
  return [itemText(item, tally), earlier, copiesSection(item, false), ratersSection(item.facts?.responses, !item.is_disputed), link];
}

function sidePages({ item, sheets }) {
  return sheets.map((own, at) => [sheets.length > 1 && el("h3", t("Copy {number}", { number: at + 1 })), el("p.note", placeText(item.copies[at])), sheetsOf(own, at === 0)]);
}

function draftText(screen) {
  const { question, options = [], answer } = screen.draft;
  const option = (text, at) => el(answer.includes(LETTERS[at]) ? "li.key" : "li", el("b", LETTERS[at]), el("span", text));
  return [
    el("h1.lead", joined([screen.entry, placeText(screen.place)])),
    el("p.question", { lang: "zh" }, question),
    options.length ? el("ul.options", { lang: "zh" }, options.map(option)) : answer && el("p.key", answer),
    screen.remedy && el("p.note", t("This setting of its source would recover it:"), " ", el("code", screen.remedy)),
  ];
}

/** `part` is called with an id that was merged into the item. */
function screenBody(screen, part) {
  const notices = [
    screen.concerns && el("ul.warnings.concerns", screen.concerns.map((concern) => el("li", said(concern)))),
    screen.is_decided && el("p.empty", t("It has a decision that the next run will apply. What is shown is from before that.")),
  ];
  if (screen.subject === "left out") {
    return [notices, el("div.split", el("div.editable", draftText(screen)), el("aside", sheetsOf(screen.sheets)))];
  }
  if (screen.subject === "pair") {
    const outcome = screen.can_merge ? t("Their options pair up, so they can become one item.") : t("Their options differ, so the one that does not stay is excluded as a duplicate.");
    return [notices, el("p.note", outcome), el("div.pair", screen.sides.map((side) => el("div", sideText(side), sidePages(side))))];
  }
  const [side] = screen.sides;
  const parting = (side.merged_ids ?? []).map((id) => [" · ", button("button.plain", t("Undo the merge of {id}", { id }), () => part(id))]);
  return [notices, el("div.split", el("div.editable", sideText(side, screen.subject === "item" && parting)), el("aside", sidePages(side)))];
}

function button(selector, label, act) {
  const made = el(selector, { type: "button" }, label);
  made.addEventListener("click", act);
  return made;
}

/** The text of an entry's item or draft, and the key that it has. */
function wordingOf(screen) {
  if (screen.draft) return { options: [], ...screen.draft, isChoice: Boolean(screen.draft.is_choice) };
  const { item } = screen.sides[0];
  return { question: item.question, options: item.options ?? [], answer: item.key + (item.also_right ?? ""), isEither: Boolean(item.also_right), isChoice: isChoice(item), isSeveral: item.format === "multi_choice" };
}
