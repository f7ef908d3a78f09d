// Sorts tables. In the quick report, which has no page behind a number, a click shows how to trace it.
function sortValue(cell) {
  const text = cell.querySelector("a.n")?.dataset.value ?? cell.textContent;
  return /^[-+]?\d/.test(text) ? parseFloat(text) : text;
}

function sortBy(heading) {
  const body = heading.closest("table").tBodies[0];
  const rows = [...body.rows].filter((row) => !row.classList.contains("reference"));
  const value = (row) => sortValue(row.cells[heading.cellIndex]);
  const wasSorted = heading.getAttribute("aria-sort");
  const bestFirst = heading.classList.contains("right") && !heading.classList.contains("rank");
  const sign = (wasSorted ? wasSorted === "ascending" : bestFirst) ? -1 : 1;
  rows.sort((first, second) => {
    const [a, b] = [value(first), value(second)];
    if (typeof a !== typeof b) return typeof a === "number" ? -1 : 1;
    return sign * (typeof a === "number" ? a - b : a.localeCompare(b));
  });
  for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  body.prepend(...rows);
}

document.addEventListener("click", (event) => {
  const heading = event.target.closest(".sortable th");
  const number = event.target.closest("a.n");
  if (heading) sortBy(heading);
  if (number && document.getElementById("trace")) {
    event.preventDefault();
    document.getElementById("trace-about").textContent = `${number.textContent}: ${number.title}`;
    document.getElementById("trace-command").textContent = "tcmqa trace " + number.hash.slice(1);
    document.getElementById("trace").showModal();
  }
});
