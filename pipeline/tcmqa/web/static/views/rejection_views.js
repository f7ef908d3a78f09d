// Records that were left out.
const REJECTED_TEXT_SHOWN = 120;

async function rejectionTable(numbers) {
  const { shown, pager } = paged(numbers);
  const rows = await Promise.all(shown.map(async (number) => ({ number, ...(await entry("rejections", number)) })));
  const start = (text = "") => (text.length > REJECTED_TEXT_SHOWN ? `${[...text].slice(0, REJECTED_TEXT_SHOWN).join("")}…` : text);
  const row = (one) => el("li", el("a", { href: address(`/rejection/${one.number + 1}`) }, placeText(one)), el("div.bad", said(one.reason)), el("div.muted", one.text === undefined ? t("Its text is not shown, since it may quote a closed source.") : start(one.text)));
  return [numbers.length ? el("ul.records", rows.map(row)) : el("p.empty", t("Nothing was rejected.")), pager];
}

async function rejectionsView() {
  return [
    el("h1", t("Rejections")),
    el("p.how", t("What looked like an item but was left out, each with its reason.")),
    await rejectionTable([...Array(release.rejections).keys()]),
  ];
}

async function rejectionView(asked) {
  const number = Number(asked);
  if (!/^\d+$/.test(asked) || number < 1 || number > release.rejections) throw new Problem(t("There is no rejection {asked} in this release.", { asked }));
  const rejection = await entry("rejections", number - 1);
  const about = [
    el("p.lead", joined([placeText(rejection), rejection.rejection_id])),
    el("h1", t("A rejected record")),
    el("p.warnings", said(rejection.reason)),
    rejection.text && el("pre.quoted", { lang: "zh" }, rejection.text),
    reviewLink(rejection.rejection_id),
    rejection.remedy && el("p.note", t("This setting of its source would recover it:"), " ", el("code", rejection.remedy)),
  ];
  return el("div.split", el("div", about), el("aside", el("h2", t("Where it is printed")), sheetsOf(rejection.sheets, false)));
}
