// @ts-check
// Sorts a table by the column whose title was clicked, and filters the rows of all tables.

/**
 * NaN for words and blanks.
 * @param {string} text
 */
function numberIn(text) {
  return Number.parseFloat(text === "baseline" ? "1" : text.replace(/[,±]/g, ""));
}

/**
 * Rows without a figure stay last in either direction.
 * @param {HTMLTableElement} table
 * @param {HTMLTableCellElement} title
 */
function sort(table, title) {
  const direction = title.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  for (const other of table.querySelectorAll("th")) {
    other.removeAttribute("aria-sort");
  }
  title.setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");

  const words = new Intl.Collator("en", { numeric: true });
  const rows = Array.from(table.tBodies[0].rows, (row) => {
    const text = row.cells[title.cellIndex].textContent ?? "";
    return { row, text, number: numberIn(text) };
  });
  rows.sort((a, b) =>
    title.classList.contains("n")
      ? Number(Number.isNaN(a.number)) - Number(Number.isNaN(b.number)) || direction * (a.number - b.number)
      : direction * words.compare(a.text, b.text),
  );
  const body = document.createElement("tbody");
  for (const { row } of rows) {
    body.append(row);
  }
  table.tBodies[0].replaceWith(body);
}

/**
 * Keeps the rows that hold every word.
 * @param {string} query
 */
function filter(query) {
  const words = query.toLowerCase().split(/\s+/);
  for (const table of document.querySelectorAll("table")) {
    for (const row of table.tBodies[0].rows) {
      const text = Array.from(row.cells, (cell) => cell.textContent).join(" ").toLowerCase();
      row.hidden = !words.every((word) => text.includes(word));
    }
  }
}

for (const table of document.querySelectorAll("table")) {
  for (const title of table.querySelectorAll("th")) {
    title.addEventListener("click", () => sort(table, title));
  }
}
const input = document.querySelector("input");
input?.addEventListener("input", () => filter(input.value));
