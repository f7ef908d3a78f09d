// Keyboard use, a draft that survives a reload or a pause, and sending that survives a dropped connection.
const MOST_DOMAINS = 3;
const form = () => document.getElementById("item");
let isSending = false;

function takeCodeFromLink() {
  const code = document.getElementById("code");
  if (!code || !location.hash) return;
  code.value = location.hash.slice(1);
  history.replaceState(null, "", location.pathname);
  code.form.submit();
}

// Of this item and this session only, so that nobody else at the device sees it.
const draftName = () => form().elements.item.value + form().elements.form_token.value.slice(0, 8);

function saveDraft() {
  const checked = [...form().querySelectorAll(":checked")].map((box) => box.dataset.key);
  try {
    localStorage.draft = JSON.stringify({ name: draftName(), checked, reason: form().elements.reason.value });
  } catch { /* private browsing */ }
}

function restoreDraft() {
  try {
    const draft = JSON.parse(localStorage.draft);
    if (draft.name !== draftName()) return;
    for (const box of form().querySelectorAll("[data-key]")) box.checked = draft.checked.includes(box.dataset.key);
    form().elements.reason.value = draft.reason;
  } catch { /* no item on this page, or no draft */ }
}

async function send(event) {
  if (event.target !== form()) return;
  event.preventDefault();
  if (isSending) return;
  isSending = true;
  const body = new URLSearchParams(new FormData(form()));
  body.set("action", event.submitter?.value ?? "answer");
  try {
    const response = await fetch("respond", { method: "POST", body, signal: AbortSignal.timeout?.(20000) });
    if (response.status >= 500) throw new Error(response.statusText);
    document.body = new DOMParser().parseFromString(await response.text(), "text/html").body;
    scrollTo(0, 0);
    document.querySelector(".error:not([hidden])")?.scrollIntoView({ block: "center" });
    document.querySelector("[autofocus]")?.focus();
    // The second tap of a double tap must not land on the next item.
    await new Promise((resolve) => setTimeout(resolve, 300));
  } catch {
    document.getElementById("offline").hidden = false;
  } finally {
    isSending = false;
  }
}

function onKey(event) {
  const isTyping = event.target.matches("textarea") || event.isComposing;
  if (!form() || isTyping || event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
  const isOnControl = event.target.matches("button, summary, a");
  const action = { Enter: isOnControl ? null : "answer", Escape: "pause" }[event.key];
  // By the key's place where an input method has taken the character.
  const key = event.key.length === 1 ? event.key.toUpperCase() : event.code.replace(/^(Key|Digit)/, "");
  const target = action ? form().querySelector(`[value=${action}]`) : [...form().elements].find((box) => box.dataset.key === key);
  if (target) {
    event.preventDefault();
    target.click();
  }
}

document.addEventListener("input", (event) => {
  if (!form()) return;
  if (form().querySelectorAll("[name=domains]:checked").length > MOST_DOMAINS) event.target.checked = false;
  saveDraft();
});
document.addEventListener("submit", send);
document.addEventListener("keydown", onKey);
addEventListener("hashchange", takeCodeFromLink);
addEventListener("pageshow", (event) => event.persisted && location.reload());
takeCodeFromLink();
restoreDraft();
