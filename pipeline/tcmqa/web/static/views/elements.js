// Building blocks of every view. Text only ever enters the page as text nodes.
const START = JSON.parse(document.getElementById("start").textContent);
const LANGUAGE = document.documentElement.lang;
const LETTERS = "ABCDEFGHIJ";
const ROWS_A_PAGE = 50;

/** What the reader should be told in a plain sentence. */
class Problem extends Error {}

/** In the reader's language. `english` must be a literal, which `make messages` can find. */
function t(english, values = {}) {
  return (START.words[english] ?? english).replace(/\{(\w+)\}/g, (_blank, name) => values[name]);
}

/** Of stored text, which comes in every language. */
function said(text) {
  return text[LANGUAGE];
}

function present(children) {
  return children.flat(Infinity).filter((child) => child !== null && child !== undefined && child !== false && child !== "");
}

/** As in el("a.n", { href }, "text"). Attributes and children that hold nothing are left out. */
function el(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes.filter(Boolean));
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== null && value !== undefined && value !== false) element.setAttribute(name, value);
  }
  element.append(...present(children));
  return element;
}

function joined(parts, separator = " · ") {
  return present(parts).flatMap((part, at) => (at ? [separator, part] : [part]));
}

function counted(count) {
  return count.toLocaleString("en");
}

function figure(value) {
  return value === null || value === undefined ? "" : value.toLocaleString("en", { maximumSignificantDigits: Math.abs(value) < 1000 ? 4 : 15 });
}

/** A column is { title, cell, style }, and `cell` takes a row. */
function table(columns, rows) {
  const shown = present(columns);
  const head = el("tr", shown.map((column) => el(`th.${column.style ?? ""}`, { scope: "col" }, column.title)));
  const body = rows.map((row) => el("tr", shown.map((column) => el(`td.${column.style ?? ""}`, [column.cell(row)]))));
  return el("div.scroll", { tabindex: 0 }, el("table", el("thead", head), el("tbody", body)));
}

function tick(score) {
  if (score === null || score === undefined) return null;
  if (score === 1) return el("span.good", { title: t("Right") }, "✓");
  return score === 0 ? el("span.bad", { title: t("Wrong") }, "✗") : el("span.partly", figure(Math.round(score * 100) / 100));
}

function fold(summary, ...children) {
  return el("details", el("summary", summary), children);
}
