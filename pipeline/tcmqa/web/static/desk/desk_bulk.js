// The dialog that decides all of a reason or a file, after showing their number and a sample.
function bulkDialog({ reason = "", file = "" }, decide) {
  const actions = [
    ["keep", t("Keep all")],
    ["exclude", t("Exclude all")],
    reason.startsWith("duplicate") && ["merge", t("Merge all")],
    file && ["exclude file", t("Exclude every item of this file, also those that are not in the queue")],
  ].filter(Boolean);
  const [summary, confirm] = [el("div"), el("button.main", { disabled: true })];
  const choices = actions.map(([value, label], at) => el("label.ticked", el("input", { type: "radio", name: "action", value, checked: at === 0 }), label));
  const defects = [["", "–"], ...DEFECTS.map((name) => [name, shortName(`defect=${name}`)])];
  const about = el("div.filters", select(t("Defect"), "defect", defects), el("label.search", t("Reason (published)"), el("input", { name: "note" })));
  const form = el("form", el("h2", t("Decide all at once")), choices, summary, about, el("p", confirm, " ", button("button", t("Cancel"), () => dialog.close())));
  const dialog = el("dialog.bulk", form);
  let shown;

  async function look() {
    const action = new FormData(form).get("action");
    confirm.disabled = true;
    const plan = await asked("all", { action, reason, file }).catch((problem) => ({ problem }));
    if (action !== new FormData(form).get("action")) return;
    if (plan.problem) return summary.replaceChildren(el("p.problem", plan.problem.message));
    shown = { action, reason, file, state: plan.state };
    confirm.textContent = t("{action}: {count}", { action: actions.find(([value]) => value === action)[1], count: counted(plan.count) });
    const one = (entry) => el("li", entry.texts.map((text) => el("div.difference", { lang: "zh" }, text)), el("div.note", joined([entry.path, ...entry.why.map(said)])));
    const more = { count: counted(plan.passed_over) };
    const passed = action === "exclude file" ? t("{count} more have a clean copy in another file, and stay.", more) : t("{count} more need a look of their own, and stay in the queue.", more);
    summary.replaceChildren(...present([
      el("p.finding", t("It covers {count}.", { count: counted(plan.count) }), " ", joined(plan.kinds.map(([name, count]) => `${said(name)} ${counted(count)}`))),
      plan.unmergeable > 0 && el("p", t("In {count} of these pairs the options differ, so the first item stays and the second is excluded as a duplicate.", { count: counted(plan.unmergeable) })),
      plan.passed_over > 0 && el("p", passed),
      el("ul.records", plan.sample.map(one)),
    ]));
    confirm.disabled = plan.count === 0;
  }

  for (const choice of choices) choice.addEventListener("change", look);
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    dialog.close();
    decide({ ...shown, note: form.elements.note.value, defect: form.elements.defect.value || null }, confirm.textContent);
  });
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
  look();
}
