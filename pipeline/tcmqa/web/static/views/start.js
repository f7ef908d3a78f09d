// Shows the view that the address names.
const VIEWS = { metric: numberView, item: itemView, items: itemsView, compare: compareView, rejections: rejectionsView, rejection: rejectionView };
if (IS_VIEWER) VIEWS.review = deskView;
const SITE_TITLE = document.title;
let latestVisit = 0;

async function viewHere() {
  const [, name = "items", ...reference] = here().path.split("/");
  try {
    release ??= await load("release");
    if (!Object.hasOwn(VIEWS, name)) throw new Problem(t("There is no such page."));
    return await VIEWS[name](decodeURIComponent(reference.join("/")));
  } catch (error) {
    if (!(error instanceof Problem || error instanceof URIError)) reportError(error);
    const message = error instanceof Problem ? error.message : t("This page could not be made: {error}", { error });
    return [el("h1", t("Not found")), el("p.problem", { role: "alert" }, message)];
  }
}

async function visit() {
  const [main, own] = [document.getElementById("content"), ++latestVisit];
  main.ariaBusy = "true";
  const view = await viewHere();
  if (own !== latestVisit) return;
  main.replaceChildren(...present([view]));
  main.ariaBusy = "false";
  document.title = joined([main.querySelector("h1")?.textContent, SITE_TITLE]).join("");
  if (own > 1) {
    main.focus({ preventScroll: true });
    scrollTo(0, history.state?.scrolled ?? 0);
  }
}

// In a site the part after # is the address, so the link that skips the header must not change it.
document.querySelector(".skip").addEventListener("click", (event) => {
  event.preventDefault();
  document.getElementById("content").focus();
});
// Going back returns to the row that was clicked.
document.addEventListener("click", () => history.replaceState({ scrolled: scrollY }, ""));
if (!IS_VIEWER) addEventListener("hashchange", visit);
visit();
