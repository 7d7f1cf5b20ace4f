"use strict";

const collator = new Intl.Collator("en", { numeric: true });
const NUMBER = 0, TEXT = 1, BLANK = 2;

function sortKey(cell) {
  if ("value" in cell.dataset) return { kind: NUMBER, value: Number(cell.dataset.value) };
  const text = cell.textContent.trim();
  return { kind: text === "" || text === "-" ? BLANK : TEXT, value: text };
}

// Text counts as larger than any number, as rate=max is. Blanks stay last in both directions.
function compare(a, b, direction) {
  if (a.kind === BLANK || b.kind === BLANK) return a.kind - b.kind;
  if (a.kind !== b.kind) return direction * (a.kind - b.kind);
  return direction * (a.kind === NUMBER ? a.value - b.value : collator.compare(a.value, b.value));
}

function sortBy(heading) {
  const direction = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
  const body = heading.closest("table").tBodies[0];
  const rows = Array.from(body.rows, (row) => ({ row, ...sortKey(row.cells[heading.cellIndex]) }));
  body.append(...rows.sort((a, b) => compare(a, b, direction)).map(({ row }) => row));
}

for (const button of document.querySelectorAll("th button")) {
  button.addEventListener("click", () => sortBy(button.parentElement));
}

addEventListener("beforeprint", () => {
  const closed = document.querySelectorAll("details.printed:not([open])");
  for (const details of closed) details.open = true;
  addEventListener("afterprint", () => closed.forEach((each) => (each.open = false)), { once: true });
});
