// A number again, from its rows. Each recipe gives the value, and the working if that is short.
const SIGNIFICANCE = 0.05;
const OUTCOMES = {
  both_right: (row) => row.value === 1 && row.other === 1,
  model_only: (row) => row.value === 1 && row.other === 0,
  practitioners_only: (row) => row.value === 0 && row.other === 1,
  neither: (row) => row.value === 0 && row.other === 0,
};

function total(rows, of = (row) => row.value) {
  return rows.reduce((sum, row) => sum + of(row), 0);
}

function meanOf(rows, of) {
  const sum = total(rows, of);
  return { value: sum / rows.length, working: `${sum.toLocaleString("en")} ÷ ${counted(rows.length)}` };
}

function outcomeCounts(rows) {
  return Object.values(OUTCOMES).map((isSo) => total(rows, isSo));
}

function ownValue(rows) {
  return rows.find((row) => row.other === 1)?.value;
}

function cohenKappa(rows) {
  const [both, ours, theirs, neither] = outcomeCounts(rows);
  return (2 * (both * neither - ours * theirs)) / ((both + ours) * (ours + neither) + (both + theirs) * (theirs + neither));
}

function mcNemar(rows) {
  const [, ours, theirs] = outcomeCounts(rows);
  const differing = ours + theirs;
  let [logTerm, tail] = [-differing * Math.LN2, 0];
  for (let count = 0; count <= Math.min(ours, theirs); count++) {
    tail += Math.exp(logTerm);
    logTerm += Math.log((differing - count) / (count + 1));
  }
  return Math.min(2 * tail, 1);
}

function holm(rows) {
  const rising = rows.map((row) => row.value).sort((a, b) => a - b);
  const own = ownValue(rows);
  return Math.min(rising.reduce((most, p, at) => (p <= own ? Math.max(most, p * (rising.length - at)) : most), 0), 1);
}

function toldApart(rows, side) {
  return total(rows, (row) => row.value < SIGNIFICANCE && row.other === side);
}

function median(rows) {
  const rising = rows.map((row) => row.value).sort((a, b) => a - b);
  return (rising[Math.floor((rising.length - 1) / 2)] + rising[Math.floor(rising.length / 2)]) / 2;
}

function raterCountOf(number) {
  return Number(number.slice.split("=")[1]);
}

/** Null where the statistic is beyond these. */
function recomputed(number, rows, arithmetic) {
  if (arithmetic === "mean" || (number.metric === "difference" && number.basis === "parts")) return meanOf(rows);
  if (number.metric === "difference") return meanOf(rows, (row) => row.value - row.other);
  if (arithmetic === "sum") return { value: total(rows) };
  if (Object.hasOwn(OUTCOMES, number.metric)) return { value: total(rows, OUTCOMES[number.metric]) };
  const weighted = () => total(rows, (row) => row.value * row.other);
  const recipes = {
    channel_gap: weighted,
    hard_gap: weighted,
    macro_difference: weighted,
    seen_gap: () => total(rows, (row) => row.value * Math.sign(row.other)),
    rank: () => 1 + total(rows, (row) => row.value > ownValue(rows) + 1e-12),
    rank_best: () => 1 + toldApart(rows, 1),
    rank_worst: () => 1 + rows.length - toldApart(rows, -1),
    responses: () => rows.length,
    observed_items: () => total(rows, (row) => row.value === raterCountOf(number)),
    median_seconds: () => median(rows),
    cohen_kappa: () => cohenKappa(rows),
    mcnemar_p: () => mcNemar(rows),
    holm_p: () => holm(rows),
  };
  return Object.hasOwn(recipes, number.metric) ? { value: recipes[number.metric]() } : null;
}

function agrees(number, rows, again) {
  const tolerance = number.unit === "p" ? 1e-6 * number.value + 1e-300 : 1e-9 * Math.max(1, Math.abs(number.value));
  return rows.length === number.n && (!again || Math.abs(again.value - number.value) <= tolerance);
}
