// What the desk asks of the viewer.
async function asked(path, parameters, body) {
  const posting = body && { method: "POST", body: JSON.stringify(body), headers: { "content-type": "application/json", "x-tcmqa-token": START.token } };
  let response;
  try {
    response = await fetch(`/review/${path}?${new URLSearchParams(parameters)}`, posting);
  } catch {
    throw new Problem(t("The viewer does not answer, so nothing was saved. Is tcmqa view still running?"));
  }
  if (response.ok) return response.json();
  const isOurs = response.headers.get("content-type")?.includes("json");
  const problem = new Problem(isOurs ? said((await response.json()).problem) : t("The viewer refused it ({status}), and nothing was saved.", response));
  problem.isOutOfDate = response.status === 409;
  throw problem;
}

const screensAhead = new Map();

/** It is kept until it is decided, and its pictures are loaded, so that the next entry is there at once. */
function screenOf(entry) {
  if (!screensAhead.has(entry)) {
    const coming = asked("entry", { id: entry });
    coming.then(loadPictures, () => screensAhead.delete(entry));
    screensAhead.set(entry, coming);
  }
  return screensAhead.get(entry);
}

const picturesAhead = new Map();
const MOST_PICTURES_KEPT = 24;

function loadPictures(screen) {
  const sheets = [...(screen.sheets ?? []), ...(screen.sides ?? []).flatMap((side) => side.sheets.flat())];
  for (const { picture } of sheets.filter((sheet) => sheet.picture && !picturesAhead.has(sheet.picture))) {
    picturesAhead.set(picture, el("img", { src: ROOT + picture }));
    if (picturesAhead.size > MOST_PICTURES_KEPT) picturesAhead.delete(picturesAhead.keys().next().value);
  }
}

/** What this tab has decided, last at the end. It outlasts a reload. */
const decided = {
  all: () => JSON.parse(sessionStorage.getItem("tcmqa-decided") ?? "[]"),
  set: (steps) => sessionStorage.setItem("tcmqa-decided", JSON.stringify(steps)),
};
