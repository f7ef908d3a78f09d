// The table of items that every list shows.
function itemLink(line, asked) {
  return el("a", { href: address(`/item/${line.item_id}`, asked), lang: line.question && "zh" }, line.question ?? t("Item {id}, whose source is closed", { id: line.item_id }));
}

function itemCell(line) {
  const keys = (line.printed_keys ?? []).map(([key, path]) => t("{key} in {path}", { key, path }));
  const remarks = keys.length ? joined(keys) : line.doubts?.map(said);
  return [itemLink(line), line.status !== "kept" && el("div.note", el("span.bad", statusName(line.status)), " ", remarks)];
}

/** The answer that was scored, from a file under data/scored/. */
function answerCell(scored, { item, line }) {
  const [answer, score] = [scored.answers[item], scored.scores[item]];
  const text = answer === "" ? el("span.muted", t("none")) : answer;
  // No tick in an open format, where one measure does not say that all is right.
  return joined([text, line.is_choice ? tick(score) : score !== null && el("span.partly", t("(score {score})", { score: score.toFixed(2) }))], "\u00a0");
}

/** Rows have `item`, a position. `columns` follow the item and its key. */
async function itemTable(rows, columns = []) {
  const { shown, pager } = paged(rows);
  const lines = await Promise.all(shown.map((row) => (row.item === null ? null : entry("lines", row.item))));
  const withLines = shown.map((row, at) => ({ ...row, line: lines[at] }));
  const own = [
    { title: t("Item"), style: "wrap.question-cell", cell: (row) => (row.line ? itemCell(row.line) : row.instead) },
    { title: t("Key"), style: "answer", cell: (row) => row.line?.key },
  ];
  return [rows.length ? table([...own, ...columns], withLines) : el("p.empty", t("No items.")), pager];
}
