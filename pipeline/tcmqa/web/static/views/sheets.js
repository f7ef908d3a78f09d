// The place where something is printed: the picture of its page, or the lines of its file, with its parts marked.
const CROP_MARGIN = 0.025; // of the page

function placeText({ document, page, line }) {
  const { path, pages } = release.documents[document];
  return pages || page > 1 ? t("{path}, page {page}, line {line}", { path, page, line }) : t("{path}, line {line}", { path, line });
}

function sheetsOf(sheets, withLegend = true) {
  const roles = new Set(sheets.flatMap((sheet) => [...(sheet.boxes ?? []).map(([role]) => role), ...(sheet.lines ?? []).flatMap((line) => (line.marks ?? []).map((mark) => mark.role))]));
  const names = { case: t("shared case"), question: t("question"), option: t("options"), answer: t("printed answer") };
  const legend = Object.entries(names).map(([role, name]) => roles.has(role) && el(`mark.${role}`, name));
  return [withLegend && el("p.legend", legend), sheets.map(sheetOf)];
}

function sheetOf(sheet) {
  const { path, pages, sha256 } = release.documents[sheet.document];
  return el(
    "figure.sheet",
    el("figcaption", pages || sheet.page > 1 ? t("{path}, page {page}", { path, page: sheet.page }) : path),
    sheet.problem && el("p.warnings", said(sheet.problem)),
    sheet.is_withheld && el("p.empty", t("This is not shown, since it holds text of a closed source. Whoever has the file can check it by its hash and place.")),
    sheet.picture && pictureOf(sheet),
    sheet.lines && el("div.lines", { lang: "zh" }, sheet.lines.map(markedLine)),
    sheet.is_rough && el("p.note", t("These marks are approximate: they show the line or cell, not the very characters.")),
    sheet.is_masked && el("p.note", t("This file also prints items of a closed source, so the rest is left blank.")),
    el("p.note.hash", "SHA-256 ", el("code", sha256)),
  );
}

function markedLine(line) {
  const characters = [...line.text]; // counted as Python does
  const pieces = [];
  let reached = 0;
  for (const { role, start, end } of line.marks ?? []) {
    pieces.push(characters.slice(reached, start).join(""), el(`mark.${role}`, characters.slice(start, end).join("")));
    reached = end;
  }
  pieces.push(characters.slice(reached).join(""));
  return [line.follows_a_gap && [el("span.label", "⋮"), el("span")], el("span.label", line.label), el("span", pieces)];
}

/** The part of the page around the marks, as left, top, right and bottom. */
function cropAround(boxes) {
  const edge = (at, pick, margin) => Math.min(Math.max(pick(...boxes.map((box) => box[at])) + margin, 0), 1);
  const [left, right] = [edge(1, Math.min, -CROP_MARGIN), edge(3, Math.max, CROP_MARGIN)];
  // A lone answer needs its neighbours, to be read as a part of its key.
  const width = Math.max(right - left, 0.55);
  const start = Math.min(Math.max((left + right - width) / 2, 0), 1 - width);
  const margin = boxes.every(([role]) => role === "answer") ? 2 * CROP_MARGIN : CROP_MARGIN;
  return [start, edge(2, Math.min, -margin), start + width, edge(4, Math.max, margin)];
}

function pictureOf(sheet) {
  const boxes = sheet.boxes ?? [];
  const percent = (share) => `${100 * share}%`;
  const image = el("img", { src: ROOT + sheet.picture, alt: t("The page, with the item highlighted") });
  const mark = ([role, x0, y0, x1, y1]) => el(`mark.${role}`, { style: `left:${percent(x0)};top:${percent(y0)};width:${percent(x1 - x0)};height:${percent(y1 - y0)}` });
  const page = el("div.paper", image, boxes.map(mark));
  const frame = el("div.frame", page);
  const toggle = el("button.plain");
  let isWhole = !boxes.length;
  const show = () => {
    const [left, top, right, bottom] = isWhole ? [0, 0, 1, 1] : cropAround(boxes);
    frame.style.aspectRatio = ((right - left) * image.naturalWidth) / ((bottom - top) * image.naturalHeight);
    page.style.width = percent(1 / (right - left));
    page.style.transform = `translate(${percent(-left)}, ${percent(-top)})`;
    toggle.textContent = isWhole ? t("Show only the item") : t("Show the whole page");
  };
  image.addEventListener("load", show);
  image.addEventListener("error", () => frame.replaceWith(el("p.warnings", t("The picture of this page could not be loaded."))));
  toggle.addEventListener("click", () => show((isWhole = !isWhole)));
  return [frame, el("p.note", joined([boxes.length > 0 && toggle, el("a", { href: image.src }, t("Open the picture"))]))];
}
