// Finds items by their words or ids. See site/search_index.py.
const MOST_CHARACTERS_LOADED = 20; // the rarest of a long search, each in its place, are enough to find it
const SHORTEST_ID_START = 6;

function unpacked(base64) {
  const rising = [];
  let [reached, step, scale] = [0, 0, 1];
  for (const character of atob(base64)) {
    const byte = character.charCodeAt(0);
    step += (byte & 127) * scale;
    scale *= 128;
    if (byte < 128) {
      rising.push((reached += step));
      [step, scale] = [0, 1];
    }
  }
  return rising;
}

async function itemsWithText(text) {
  const index = await load("search/all");
  const plain = [...text].map((character) => index.variants[character] ?? character.toLowerCase()).join("");
  const wanted = [...plain].filter((character) => /[\p{L}\p{N}]/u.test(character));
  if (!wanted.length || wanted.some((character) => !index.counts[character])) return [];
  const rarest = [...wanted.keys()].sort((a, b) => index.counts[wanted[a]] - index.counts[wanted[b]]);
  const startsOf = async (offset) => {
    const file = await load(`search/${wanted[offset].codePointAt(0) % index.files}`);
    return new Set(unpacked(file[wanted[offset]]).map((place) => place - offset));
  };
  const [first, ...others] = await Promise.all(rarest.slice(0, MOST_CHARACTERS_LOADED).map(startsOf));
  const ends = unpacked(index.ends);
  let item = 0;
  const itemAround = (start) => {
    while (ends[item] <= start) item++;
    return item;
  };
  return [...first].filter((start) => start >= 0 && others.every((starts) => starts.has(start))).map(itemAround);
}

/** By the first of these that finds any: an id of ours, a former one, a bank's, or the start of one of ours. */
async function itemsWithId(reference) {
  const ids = await load("ids");
  const plain = (id) => id.normalize("NFKC").trim().toLowerCase();
  const wanted = plain(reference);
  const ours = [...ids.own.map((id, at) => [id, at]), ...ids.former];
  const searches = [
    () => ours.filter(([id]) => id === wanted),
    () => ids.of_banks.filter(([id]) => id === reference),
    () => ids.of_banks.filter(([id]) => plain(id) === wanted),
    () => ours.filter(([id]) => wanted.length >= SHORTEST_ID_START && id.startsWith(wanted)),
  ];
  for (const search of searches) {
    const found = search();
    if (found.length) return [...new Set(found.map(([, at]) => at))];
  }
  return [];
}
