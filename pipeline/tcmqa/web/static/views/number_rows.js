// The rows that a number counts. Three kinds are taken from columns, as their SQL in tcmqa_schemas/evidence/ does.
async function numberWithId(id) {
  const start = id.slice(0, release.id_start);
  const numbers = release.id_starts.includes(start) ? await load(`numbers/${start}`) : {};
  if (!Object.hasOwn(numbers, id)) throw new Problem(t("“{id}” is no number of this release.", { id }));
  return numbers[id];
}

function measureColumn(model, protocol, measure) {
  return measure ? load(`measures/${entrantOf(model, protocol)}-${measure}`) : [];
}

async function rowsOf(number) {
  const fromColumns = { scores: scoreRows, pairs: pairRows, coverage: coverageRows }[number.basis];
  if (fromColumns) return fromColumns(number, await members(`task=${number.task}`, number.item_slice));
  const columns = number.rows ?? (await load(`rows/${number.metric_id}`));
  return (columns.values ?? []).map((value, at) => ({
    value,
    item: columns.items?.[at] ?? null,
    other: columns.others?.[at] ?? null,
    detail: columns.details?.[at],
    part: columns.parts && partOf(columns.parts[at]),
    rejection: columns.rejections?.[at] ?? null,
  }));
}

function partOf([metric_id, model, protocol, task, metric, slice, unit, text]) {
  return { metric_id, model, protocol, task, metric, slice, unit, text };
}

async function scoreRows(number, items) {
  const column = (measure) => measureColumn(number.model, number.protocol, measure);
  const isOfBin = number.slice.startsWith("margin=");
  const [values, others, bins] = await Promise.all([number.measure, number.other_measure, isOfBin && "margin_bin"].map(column));
  return items
    .filter((item) => values[item] !== null && (!isOfBin || bins[item] === number.slice))
    .map((item) => ({ item, value: values[item], other: others[item] ?? null }));
}

async function pairRows(number, items) {
  const [values, others] = await Promise.all([
    measureColumn(number.model, number.protocol, number.measure),
    measureColumn(number.other_model, number.other_protocol, number.measure),
  ]);
  return items
    .filter((item) => values[item] !== null && others[item] !== null)
    .map((item) => ({ item, value: values[item], other: others[item] }));
}

async function coverageRows(number, items) {
  const { scores } = await load(`scored/${entrantOf(number.model, number.protocol)}`);
  return items.map((item) => ({ item, value: Number(scores[item] !== null), other: null }));
}
