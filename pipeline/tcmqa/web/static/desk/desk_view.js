// The review desk: one entry at a time, each decided by one key.
const DEFECTS = ["wrong_key", "several_right", "none_right", "unclear", "misread", "needs_picture"];
const SCREENS_AHEAD = 3;

class Desk {
  constructor() {
    const { reason = "", file = "", entry } = here().asked;
    this.filters = { reason, file };
    this.wanted = entry;
    this.entries = [];
    this.note = el("input", { "aria-label": t("Reason (published)"), placeholder: `R  ${t("Reason (published)")}` });
    [this.head, this.body, this.keys, this.status] = [el("div"), el("div"), el("div.keys"), el("p.status", { role: "status" })];
    this.page = el("div.desk", this.head, this.body, el("div.bar", this.status, this.keys));
  }

  /** Runs one step at a time: a key that is pressed meanwhile would decide what nobody has seen. */
  async step(work) {
    if (this.isBusy) return;
    this.page.ariaBusy = String((this.isBusy = true));
    try {
      await work();
    } catch (problem) {
      if (problem.isOutOfDate) await this.refresh(this.screen?.entry).catch(() => {});
      this.say(problem.message, true);
    }
    this.page.ariaBusy = String((this.isBusy = false));
  }

  say(text, isProblem = false) {
    this.status.textContent = text;
    this.status.classList.toggle("bad", isProblem);
  }

  async refresh(entry) {
    screensAhead.clear();
    this.listing = await asked("queue", this.filters);
    this.entries = this.listing.entries;
    await this.show(entry ?? this.entries[0]);
  }

  async show(entry) {
    const screen = entry && (await screenOf(entry));
    history.replaceState(null, "", address("/review", { ...this.filters, entry: screen?.entry }));
    if (screen && screen.stamp !== START.stamp) return new Promise(() => location.reload()); // a run has published
    [this.screen, this.defect, this.picking, this.isEditing] = [screen, null, null, false];
    this.note.value = "";
    const part = (other) => this.decide({ action: "separate", other });
    const done = [el("h1", t("Nothing is left here")), el("p.how", t("The next run applies the decisions. Under tcmqa ui, that starts by itself."))];
    this.body.replaceChildren(...present([screen ? screenBody(screen, part) : done]));
    this.body.dataset.entry = screen?.entry ?? "";
    this.drawHead();
    this.drawKeys();
    scrollTo(0, 0);
    for (const next of this.entries.slice(this.position + 1).slice(0, SCREENS_AHEAD)) screenOf(next).catch(() => {});
  }

  get position() {
    return this.entries.indexOf(this.screen?.entry);
  }

  drawHead() {
    const any = ["", t("any")];
    const withChosen = (choices, value) => (choices.some(([own]) => own === value) ? choices : [...choices, [value, `${value} (0)`]]);
    const reasons = [any, ...this.listing.reasons.map(([value, name, count]) => [value, `${said(name)} (${count})`])];
    const files = [any, ...this.listing.files.map(([path, count]) => [path, `${path} (${count})`])];
    const left = t("Left: {count}", { count: counted(this.entries.length) });
    const form = el(
      "form.filters",
      select(t("Reason"), "reason", withChosen(reasons, this.filters.reason), this.filters.reason),
      select(t("File"), "file", withChosen(files, this.filters.file), this.filters.file),
      el("button", t("Show")),
      el("span.counter", joined([left, this.position >= 0 && `${this.position + 1} / ${this.entries.length}`])),
    );
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      this.narrow(Object.fromEntries(new FormData(form)));
    });
    this.head.replaceChildren(form);
  }

  narrow(filters) {
    this.filters = filters;
    this.step(() => this.refresh());
  }

  /** Each is its key, its label, and what it does. */
  commands() {
    const { screen } = this;
    const decide = (action, more) => () => this.decide({ action, ...more });
    const everywhere = [
      ["ArrowLeft", t("Back"), () => this.move(-1)],
      ["ArrowRight", t("Skip"), () => this.move(1)],
      ["U", t("Undo"), () => this.undo()],
      screen && ["L", t("Only those like this"), () => this.narrow({ reason: screen.reason ?? "", file: screen.path })],
      screen && ["Z", t("Only this file"), () => this.narrow({ reason: "", file: screen.path })],
      (this.filters.reason || this.filters.file) && ["Q", t("The whole queue"), () => this.narrow({ reason: "", file: "" })],
      (this.filters.reason || this.filters.file) && ["W", t("Decide all at once"), () => bulkDialog(this.filters, (plan, what) => this.decideAll(plan, what))],
    ];
    if (!screen) return everywhere.slice(2).filter(Boolean);
    if (this.picking) return [["Enter", t("Save {letters}", { letters: this.picking.letters.join(this.picking.isEither ? " / " : "") }), () => this.rekey(this.picking.letters.join(""), this.picking.isEither)], ["Escape", t("Cancel"), () => this.pick(null)]];
    const onKey = wordingOf(screen).options.length > 0 ? [["M", t("Several letters"), () => this.pick(false)], ["O", t("Either is right"), () => this.pick(true)]] : [];
    const [first, second] = (screen.sides ?? []).map((side) => side.item.item_id);
    const own = {
      item: [["K", t("Keep"), decide("keep")], ["X", t("Exclude"), decide("exclude")], ...onKey, ["T", t("Edit the text"), () => this.edit()], ["P", t("Merge with…"), () => this.pair()]],
      "left out": [screen.draft?.answer && ["K", t("Take it as shown"), () => this.rekey(screen.draft.answer)], ["X", t("Leave it out"), decide("dismiss")], ...onKey, ["T", t("Repair it"), () => this.edit()]],
      pair: [["S", t("The same; the first stays"), decide("merge", { other: first })], ["V", t("The same; the second stays"), decide("merge", { other: second })], ["N", t("Different items"), decide("separate")]],
      check: [["Y", t("Agrees with the page"), decide("ok")], ["N", t("Differs from the page"), () => this.decide({ action: "wrong" }, first)]],
    };
    return [...own[screen.subject], ...everywhere].filter(Boolean);
  }

  get takesAKey() {
    return ["item", "left out"].includes(this.screen?.subject);
  }

  drawKeys() {
    const signs = { ArrowLeft: "←", ArrowRight: "→", Escape: "Esc" };
    const key = ([name, label, act]) => button("button", [el("kbd", signs[name] ?? name), " ", label], act);
    const letters = this.takesAKey ? [...LETTERS.slice(0, wordingOf(this.screen).options.length)] : [];
    const letter = (name) => pressed(button("button", el("kbd", name), () => this.choose(name)), this.picking?.letters.includes(name));
    const defect = (name, at) => pressed(key([String(at + 1), shortName(`defect=${name}`), () => this.toggleDefect(name)]), this.defect === name);
    this.keys.replaceChildren(...present([
      el("div", letters.length > 0 && [el("span.muted", t("Right answer")), letters.map(letter)], this.commands().map(key)),
      this.takesAKey && el("div.defects", el("span.muted", t("Defect")), DEFECTS.map(defect), this.note),
    ]));
  }

  press(event) {
    const isTyping = event.target.closest("input, textarea, select, dialog");
    if (event.target === this.note && ["Enter", "Escape"].includes(event.key) && !event.isComposing) return this.note.blur();
    if (isTyping || this.isEditing || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
    // By its place on the keyboard where an input method has taken the letter.
    const name = event.key === "Process" ? event.code.replace(/^(Key|Digit)/, "") : event.key.length === 1 ? event.key.toUpperCase() : event.key;
    const act = this.commands().find(([own]) => own === name)?.[2] ?? this.otherKey(name);
    if (!act) return name.length === 1 && name !== " " && this.say(t("{name} does nothing here.", { name }), true);
    event.preventDefault();
    if (!this.isBusy) act();
  }

  otherKey(name) {
    if (!this.takesAKey || name.length > 1) return null;
    if (LETTERS.slice(0, wordingOf(this.screen).options.length).includes(name)) return () => this.choose(name);
    if (name === "R") return () => this.note.focus();
    return DEFECTS[name - 1] && (() => this.toggleDefect(DEFECTS[name - 1]));
  }

  toggleDefect(name) {
    this.defect = this.defect === name ? null : name;
    this.drawKeys();
  }

  pick(isEither) {
    this.picking = isEither === null ? null : { isEither, letters: [] };
    this.say(this.picking ? t("Press each letter, and then Enter.") : "");
    this.drawKeys();
  }

  choose(letter) {
    const { answer, isSeveral, isEither } = wordingOf(this.screen);
    if (!this.picking && (isSeveral || (answer.length > 1 && !isEither))) this.pick(false);
    if (!this.picking) return this.rekey(letter);
    const { letters } = this.picking;
    this.picking.letters = letters.includes(letter) ? letters.filter((own) => own !== letter) : [...letters, letter].sort();
    this.drawKeys();
  }

  rekey(answer, isEither = false) {
    const { question, options, answer: before } = wordingOf(this.screen);
    const defect = isEither ? "several_right" : before && answer !== before ? "wrong_key" : null;
    const ruling = this.screen.draft ? { action: "repair", question, options } : { action: "correct" };
    if (answer) this.decide({ ...ruling, answer, is_either: isEither, defect });
  }

  edit() {
    const { screen } = this;
    const save = (edited, staysOnIt) => {
      const defect = edited.is_either ? "several_right" : "answer" in edited && !screen.draft ? "wrong_key" : screen.draft ? null : "misread";
      this.decide({ action: screen.draft ? "repair" : "correct", defect, ...edited }, staysOnIt && screen.entry);
    };
    const form = editor(screen, save, () => this.step(() => this.show(screen.entry)));
    this.body.querySelector(".editable").replaceChildren(form);
    this.isEditing = true;
    this.keys.firstChild.replaceChildren();
    form.elements.question.focus();
  }

  pair() {
    const other = prompt(t("The id of the other item"));
    if (other?.trim()) this.step(() => this.show(`${this.screen.entry}+${other.trim()}`));
  }

  move(by) {
    const next = this.entries[this.position + by];
    this.step(() => (next ? this.show(next) : this.say(t("There is no other entry that way."))));
  }

  decide(ruling, then) {
    this.step(async () => {
      const { entry, state } = this.screen;
      const { batch } = await asked("decide", {}, { ...ruling, entry, state, reason: this.note.value, defect: this.defect ?? ruling.defect ?? null });
      decided.set([...decided.all(), { batch, entry }]);
      const at = Math.max(this.position, 0);
      // An excluded item takes its other entries with it, and any decision outdates them.
      const isRelated = (other) => entry.split("+").some((id) => other.includes(id));
      this.entries = this.entries.filter((other) => other !== entry && !(ruling.action === "exclude" && other.includes("+") && isRelated(other)));
      for (const other of [...screensAhead.keys()].filter(isRelated)) screensAhead.delete(other);
      await this.show(then || (this.entries[at] ?? this.entries[0]));
      this.say(t("Saved: {what}. U undoes it.", { what: joined([rulingName(ruling), ruling.is_either ? [...ruling.answer].join(" / ") : ruling.answer]).join("") }));
    });
  }

  decideAll(plan, what) {
    this.step(async () => {
      const { batch } = await asked("all", {}, plan);
      decided.set([...decided.all(), { batch }]);
      await this.refresh();
      this.say(t("Saved: {what}. U undoes it.", { what }));
    });
  }

  undo() {
    this.step(async () => {
      const last = decided.all().at(-1);
      if (!last) return this.say(t("This tab has nothing to undo."));
      const isGone = (problem) => !problem.isOutOfDate && Promise.reject(problem);
      await asked("undo", {}, { batch: last.batch }).catch(isGone);
      decided.set(decided.all().slice(0, -1));
      await this.refresh(last.entry).catch(() => this.refresh());
      this.say(t("Undone."));
    });
  }
}

function pressed(made, isPressed) {
  made.ariaPressed = String(Boolean(isPressed));
  return made;
}

function rulingName({ action }) {
  const names = { keep: t("Keep"), exclude: t("Exclude"), correct: t("Correct"), repair: t("Repair it"), dismiss: t("Leave it out"), merge: t("Same item"), separate: t("Different items"), ok: t("Agrees with the page"), wrong: t("Differs from the page") };
  return names[action];
}

async function deskView() {
  if (!START.token) throw new Problem(t("A named release never changes. Review the latest one."));
  const desk = new Desk();
  await desk.refresh(desk.wanted);
  desk.page.ariaBusy = "false";
  document.addEventListener("keydown", (event) => desk.press(event));
  return desk.page;
}
