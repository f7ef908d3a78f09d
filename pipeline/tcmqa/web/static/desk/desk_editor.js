// The form in which an entry's text is edited, in the place of that text.
function editor(screen, save, cancel) {
  const before = wordingOf(screen);
  const field = (label, control) => el("label", el("b", label), control);
  const optionField = (text, at) => field(LETTERS[at], el("textarea", { name: "option", rows: 1, lang: "zh" }, text));
  const spare = screen.draft && before.isChoice ? Array(Math.min(Math.max(5 - before.options.length, 1), LETTERS.length - before.options.length)).fill("") : [];
  const form = el(
    "form.editor",
    field(t("Question"), el("textarea", { name: "question", rows: 3, lang: "zh" }, before.question)),
    [...before.options, ...spare].map(optionField),
    field(t("Key"), el("input", { name: "answer", value: before.answer, autocomplete: "off" })),
    before.isChoice && el("label.ticked", el("input", { type: "checkbox", name: "either", checked: before.isEither }), t("Any one of these letters is right")),
    screen.draft && el("label.ticked", el("input", { type: "checkbox", name: "more" }), t("This text holds another item, so stay on it")),
    screen.text && fold(t("The text as it was read"), el("pre.quoted", { lang: "zh" }, screen.text)),
    el("p", el("button.main", t("Save"), " ", el("kbd", "Ctrl+Enter")), " ", button("button", [t("Cancel"), " ", el("kbd", "Esc")], cancel)),
  );
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const given = new FormData(form);
    const text = (value) => value.replaceAll("\r\n", "\n");
    const options = given.getAll("option").map(text);
    while (screen.draft && options.length && !options.at(-1).trim()) options.pop();
    const edited = { question: text(given.get("question")), options, answer: given.get("answer").trim(), is_either: given.has("either") };
    const isRekeyed = edited.answer !== before.answer || edited.is_either !== Boolean(before.isEither);
    save(isRekeyed || screen.draft ? edited : { question: edited.question, options }, given.has("more"));
  });
  form.addEventListener("keydown", (event) => {
    if (event.isComposing) return;
    if (event.key === "Escape") cancel();
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
  });
  return form;
}
