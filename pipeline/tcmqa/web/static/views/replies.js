// An item's replies: the answer that was scored, and on opening one, the reply itself and how it was read.
const MOST_ATTEMPTS_OPEN = 4;

function repliesSection(item) {
  const attempts = item.attempts ?? [];
  if (!attempts.length) return null;
  const isAsked = (attempt) => item.prompts?.some((prompt) => prompt.protocol === release.entrants[attempt.entrant][1]);
  return [
    el("h2", t("Replies")),
    item.prompts?.map(promptOf),
    !attempts.every(isAsked) && el("p.note", t("Replies that were made elsewhere have no known prompt.")),
    attempts.map((attempt) => attemptOf(item, attempt, attempts.length <= MOST_ATTEMPTS_OPEN)),
  ];
}

function closedNote() {
  return el("p.empty", t("Its text is not shown, since it may quote a closed source."));
}

function promptOf(prompt) {
  const system = release.system_messages[prompt.protocol];
  const example = (place, at) => el("p.note", t("Example {number} is printed in {path}, page {page}, line {line}.", { number: at + 1, ...place }));
  return fold(
    t("Prompt ({protocol})", prompt),
    system && el("p.note", t("System message:"), " ", system),
    prompt.text ? el("pre.quoted", { lang: "zh" }, prompt.text) : closedNote(),
    prompt.examples?.map(example),
  );
}

function scoredAnswer(reply) {
  if (reply.score === undefined) return el("span.muted", t("not scored"));
  const answer = reply.answer === "" ? el("span.muted", t("none")) : reply.answer;
  // Right herbs in wrong doses have an F1 of 1, which must not pass for a right prescription.
  const error = reply.measures?.dose_mae;
  if (error > 0) return [el("span.partly", `F1 = ${figure(reply.score)}`), " ", el("span.bad", t("doses off by {grams} g", { grams: figure(error) }))];
  return joined([answer && el("span.clipped", answer), tick(reply.score)], " ");
}

function attemptOf(item, attempt, isOpen) {
  const [model, protocol] = release.entrants[attempt.entrant];
  const { replies } = attempt;
  const hasSeveral = replies.length > 1 || attempt.score !== undefined;
  const letters = isChoice(item) && attempt.score !== undefined && replies.map((reply) => (reply.score === undefined ? "?" : reply.answer || "–")).join(" ");
  const outcome = hasSeveral ? joined([letters, tick(attempt.score) ?? el("span.muted", t("not scored"))], " ") : scoredAnswer(replies[0]);
  const heading = (reply, at) => el("h3", protocol === "rotation" ? t("Rotation {number}", { number: at }) : t("Sample {number}", { number: at }), " ", el("small", scoredAnswer(reply)));
  return el(
    "details.attempt",
    { open: isOpen },
    el("summary", el("span.who", model, " ", el("small.muted", protocol)), el("span.outcome", outcome)),
    protocol === "rotation" && el("p.note", t("The item counts as right only if every rotation is.")),
    attempt.majority !== undefined && el("p.note", t("The samples’ vote: {answer}", { answer: attempt.majority || t("none") })),
    measuresOf(attempt.measures),
    replies.map((reply, at) => [hasSeveral && heading(reply, at), replyOf(reply, attempt.is_withheld)]),
  );
}

function replyOf(reply, isWithheld) {
  const endings = {
    too_long: t("The prompt did not fit the context."),
    refused: t("The provider’s filter refused it."),
    unfinished: t("It was cut off before its thought ended, so nothing is read."),
    length: t("It ran out of tokens."),
  };
  const [scan, careful, rule] = reply.readings ?? [];
  const odds = reply.first_tokens?.map((percent, at) => `${LETTERS[at]}\u00a0${percent}%`).join("  ");
  const notes = [
    endings[reply.finish],
    reply.order && t("Asked with the options in the order {order}; answers here are in the item’s letters.", reply),
    reply.readings && t("Scan: {scan}. Careful reading: {careful} ({rule}).", { scan: scan || t("none"), careful: careful || t("none"), rule: ruleName(rule) }),
    odds && t("First token: {odds}", { odds }),
  ];
  return [
    reply.reasoning && fold(t("Its thought"), el("pre.quoted", reply.reasoning)),
    isWithheld ? closedNote() : el("pre.quoted", reply.output || t("(empty)")),
    el("p.note", joined(notes, " ")),
    reply.parts && partsOf(reply.parts),
    measuresOf(reply.measures),
  ];
}

function measuresOf(measures) {
  const one = ([name, value]) => el("div", el("dt", measureName(name)), el("dd", figure(value)));
  return measures && el("dl.measures", Object.entries(measures).map(one));
}

function partsOf(parts) {
  const dosed = (name, grams) => joined([name, grams !== undefined && `${figure(grams)}\u00a0g`], " ");
  const outcome = (part) => {
    if (!part.given) return el("span.bad", t("missed"));
    if (!part.due) return el("span.bad", t("extra"));
    if (part.given_grams === part.due_grams || part.due_grams === undefined) return el("span.good", t("matched"));
    const times = part.given_grams !== undefined && part.due_grams > 0 && t("dose ×{times}", { times: figure(Math.round((100 * part.given_grams) / part.due_grams) / 100) });
    return el("span.partly", times || t("no dose in grams"));
  };
  const columns = [
    { title: t("Reply"), style: "answer", cell: (part) => dosed(part.given, part.given_grams) },
    { title: t("Key"), style: "answer", cell: (part) => dosed(part.due, part.due_grams) },
    { title: t("Outcome"), cell: outcome },
  ];
  return table(columns, parts);
}
