// Loads the files under data/, each once. They are scripts that call tcmqa.give; see site/data_files.py.
const loading = new Map(Object.entries(START.given).map(([name, data]) => [name, Promise.resolve(data)]));
const arrived = new Map();
let release; // loaded before any view

window.tcmqa = { give: (name, stamp, data) => arrived.set(name, { stamp, data }) };

function load(name) {
  if (!loading.has(name)) {
    const loaded = runScript(name).then(() => dataOf(name));
    loaded.catch(() => loading.delete(name));
    loading.set(name, loaded);
  }
  return loading.get(name);
}

function runScript(name) {
  return new Promise((done) => {
    const script = el("script", { src: `${ROOT}data/${name}.js?${START.stamp}` });
    script.onload = script.onerror = () => done(script.remove());
    document.head.append(script);
  });
}

function dataOf(name) {
  const given = arrived.get(name);
  if (!given) throw new Problem(t("The file data/{name}.js could not be loaded.", { name }));
  if (given.stamp !== START.stamp) throw new Problem(t("The results have changed since this page was opened. Please reload it."));
  return given.data;
}

/** One entry of a kind that is kept a fixed number to a file. */
async function entry(kind, number) {
  const size = release.per_file[kind];
  return (await load(`${kind}/${Math.floor(number / size)}`))[number % size];
}

async function itemAt(position) {
  const file = release.item_starts.findLastIndex((start) => start <= position);
  return (await load(`items/${file}`))[position - release.item_starts[file]];
}

function setsOf(kind) {
  return Object.hasOwn(release.sets, kind) ? release.sets[kind] : [];
}

/** The positions of a set's items, or null if there is no such set. */
async function members(kind, name) {
  const found = setsOf(kind).find(([own]) => own === name);
  return found ? load(`sets/${found[1]}`) : null;
}

function entrantOf(model, protocol) {
  return release.entrants.findIndex((one) => one[0] === model && one[1] === protocol);
}

function modelNames() {
  return [...new Set(release.entrants.map(([model]) => model))];
}

/** A model's score and answer on each item, under the first of its protocols that has one. */
async function headlineOf(model) {
  if (!modelNames().includes(model)) throw new Problem(t("“{model}” is no scored model of this release.", { model }));
  const merged = { scores: Array(release.items).fill(null), answers: [], protocols: [] };
  for (const [at, [own, protocol]] of release.entrants.entries()) {
    if (own !== model || !merged.scores.includes(null)) continue;
    const { scores, answers } = await load(`scored/${at}`);
    scores.forEach((score, item) => {
      if (score === null || merged.scores[item] !== null) return;
      [merged.scores[item], merged.answers[item], merged.protocols[item]] = [score, answers[item], protocol];
    });
  }
  return merged;
}
