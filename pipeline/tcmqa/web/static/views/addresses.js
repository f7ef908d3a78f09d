// Each view has an address: a path in the viewer, and the same after # in a site.
const IS_VIEWER = document.documentElement.dataset.setting === "viewer";
const ROOT = IS_VIEWER ? "/" : "";

function here() {
  const address = IS_VIEWER ? location.pathname + location.search : location.hash.slice(1);
  const [path, ...query] = address.split("?");
  const asked = Object.fromEntries(new URLSearchParams(query.join("?")));
  delete asked.lang;
  return { path, asked };
}

function address(path, asked = {}) {
  const kept = Object.entries(asked).filter(([, value]) => value !== "" && value !== null && value !== undefined);
  if (IS_VIEWER && LANGUAGE !== "en") kept.push(["lang", LANGUAGE]);
  const query = new URLSearchParams(kept).toString();
  return (IS_VIEWER ? "" : "#") + path + (query && `?${query}`);
}

/** This view with some of its parameters changed, from its first page. */
function changed(changes) {
  return address(here().path, { ...here().asked, page: null, ...changes });
}

function tabs(choices, current, name) {
  const link = ([value, label]) => el("a", { href: changed({ [name]: value }), "aria-current": value === current && "page" }, label);
  return el("nav.tabs", choices.map(link));
}

/** The rows of the page that the address asks for, and the links to its neighbours. */
function paged(rows) {
  const asked = here().asked.page ?? "1";
  const pages = Math.max(Math.ceil(rows.length / ROWS_A_PAGE), 1);
  const page = Number(asked);
  if (!/^\d+$/.test(asked) || page < 1 || page > pages) {
    throw new Problem(t("There is no page {asked} of this list. The last is page {pages}.", { asked, pages }));
  }
  const pager = el(
    "nav.pager",
    el("span.muted", t("Rows: {count}", { count: counted(rows.length) })),
    page > 1 && el("a", { href: changed({ page: page - 1 }), rel: "prev" }, t("← Previous")),
    pages > 1 && el("span", `${page} / ${counted(pages)}`),
    page < pages && el("a", { href: changed({ page: page + 1 }), rel: "next" }, t("Next →")),
  );
  return { shown: rows.slice((page - 1) * ROWS_A_PAGE, page * ROWS_A_PAGE), pager };
}

/** Choices are pairs of value and label. */
function select(label, name, choices, chosen) {
  const options = choices.map(([value, text]) => el("option", { value, selected: value === chosen }, text));
  return el("label", label, el("select", { name }, options));
}

function filterForm(button, ...fields) {
  const form = el("form.filters", fields, el("button", button));
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    location.href = address(here().path, Object.fromEntries(new FormData(form)));
  });
  return form;
}
