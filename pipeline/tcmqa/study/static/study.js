// Keyboard use, a draft that survives a reload or a pause, and sending that survives a dropped connection.
// Fields are found by selector only: a form's own properties and its fields' names (item, action) hide each other.
const SETTLE_MILLISECONDS = 600; // longer than the gap in a slow double tap
const TIMEOUT_MILLISECONDS = 20000;
const DRAFT_PREFIX = "tcmqa-draft-";

const find = (selector) => document.querySelector(selector);
const findAll = (selector) => [...document.querySelectorAll(selector)];
let isSending = false;
let settling = null;

// Drafts. The server names one per person and item, so none can show on another item or to another person.

function draftName() {
  const form = find("[data-draft]");
  return form && DRAFT_PREFIX + form.getAttribute("data-draft");
}

function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return null; // private browsing, or a damaged draft
  }
}

function saveDraft() {
  const ticked = findAll("[data-key]:checked").map((box) => box.dataset.key);
  const draft = { ticked, reason: find("#reason").value, text: find("#text")?.value };
  withStorage((storage) => storage.setItem(draftName(), JSON.stringify(draft)));
}

function restoreDraft() {
  const draft = withStorage((storage) => JSON.parse(storage.getItem(draftName())));
  if (!draft) return;
  for (const box of findAll("[data-key]")) box.checked = draft.ticked.includes(box.dataset.key);
  find("#reason").value = draft.reason;
  if (find("#text")) find("#text").value = draft.text ?? "";
  dropStaleReading();
  if (draft.reason) find("details").open = true;
  labelSubmit();
}

function forgetDrafts(prefix) {
  withStorage((storage) => {
    for (const name of Object.keys(storage)) {
      if (name.startsWith(prefix)) storage.removeItem(name);
    }
  });
}

// The screen.

function showNotice(id) {
  for (const notice of findAll(".notice")) notice.hidden = notice.id !== id;
}

function labelSubmit() {
  const button = find("[data-reporting]");
  button.textContent = find("#reason").value.trim() ? button.dataset.reporting : button.dataset.plain;
}

function dropStaleReading() {
  const text = find("#text");
  if (text && text.value !== text.defaultValue) find(".understood")?.remove();
}

function holdInput() {
  clearTimeout(settling);
  document.documentElement.classList.add("busy");
}

function releaseInput() {
  clearTimeout(settling);
  document.documentElement.classList.remove("busy");
}

const isInputHeld = () => document.documentElement.classList.contains("busy");

function startScreen() {
  holdInput();
  settling = setTimeout(releaseInput, SETTLE_MILLISECONDS);
  if (draftName()) restoreDraft();
}

function showScreen(page) {
  // A reload must give the current item, also after signing in.
  history.replaceState(null, "", document.body.dataset.home);
  document.documentElement.lang = page.documentElement.lang;
  document.title = page.title;
  document.body = page.body;
  startScreen();
  scrollTo(0, 0);
  find(".error, .understood")?.scrollIntoView({ block: "center" });
  find("[autofocus]")?.focus();
}

// Sending. Every form goes this way, so that each stays on screen when the connection fails.

async function fetchScreen(form, action) {
  const request = { method: form.getAttribute("method"), signal: AbortSignal.timeout?.(TIMEOUT_MILLISECONDS) };
  if (request.method === "post") {
    const fields = new FormData(form);
    request.body = form.hasAttribute("enctype") ? fields : new URLSearchParams(fields);
    if (action) request.body.set("action", action);
  }
  try {
    const response = await fetch(form.getAttribute("action"), request);
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    if (!page.body.dataset.home) return { problem: "offline" }; // a proxy's page, not the app's
    if (response.status >= 500) return { problem: "failed" };
    return { page, isAccepted: response.ok };
  } catch {
    return { problem: "offline" };
  }
}

async function send(form, action) {
  isSending = true;
  holdInput();
  showNotice(null);
  const { page, isAccepted, problem } = await fetchScreen(form, action);
  isSending = false;
  if (problem) {
    showNotice(problem);
    releaseInput();
    return;
  }
  if (isAccepted && action === "signout") forgetDrafts(DRAFT_PREFIX);
  if (isAccepted && (action === "answer" || action === "flag")) forgetDrafts(draftName());
  showScreen(page);
}

function takeCodeFromLink() {
  const code = find("#code");
  if (!code || !location.hash) return;
  code.value = location.hash.slice(1);
  history.replaceState(null, "", location.pathname);
  send(code.form);
}

// Events.

function onSubmit(event) {
  event.preventDefault();
  if (isSending) return;
  const button = event.submitter ?? event.target.querySelector("button");
  send(event.target, button.value);
}

function onInput(event) {
  const form = find("[data-draft]");
  if (!form) return;
  const mostDomains = Number(form.getAttribute("data-most-domains"));
  const isOneTooMany = event.target.name === "domains" && findAll("[name=domains]:checked").length > mostDomains;
  if (isOneTooMany) event.target.checked = false;
  showNotice(isOneTooMany ? "most_domains" : null);
  labelSubmit();
  dropStaleReading();
  saveDraft();
}

function controlFor(event) {
  if (event.key === "Escape") return find("button[value=pause]");
  if (event.key === "Enter") return event.target.matches("button, summary, a") ? null : find("button[value=answer]");
  // By the key's place where an input method has taken the character.
  const key = event.key.length === 1 ? event.key.toUpperCase() : event.code.replace(/^(Key|Digit)/, "");
  return findAll("[data-key]").find((box) => box.dataset.key === key);
}

function onKey(event) {
  // An item with a text field has no shortcuts: whoever types before the field has the focus would set them off.
  const isTyping = find("#text") || event.target.matches("textarea") || event.isComposing;
  if (!draftName() || isTyping || event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
  const control = controlFor(event);
  if (!control) return;
  event.preventDefault();
  const isSecondPress = isInputHeld() && control.matches("button");
  if (isSending || isSecondPress) return;
  releaseInput(); // whoever ticks by key has seen the screen
  control.click();
}

document.addEventListener("click", (event) => event.target.matches(".notice") && showNotice(null));
document.addEventListener("input", onInput);
document.addEventListener("submit", onSubmit);
document.addEventListener("keydown", onKey);
addEventListener("hashchange", takeCodeFromLink);
addEventListener("pageshow", (event) => event.persisted && location.reload());
withStorage((storage) => storage.removeItem("draft")); // where earlier versions left the last item's entries
startScreen();
takeCodeFromLink();
