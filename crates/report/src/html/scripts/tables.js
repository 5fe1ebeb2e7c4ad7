// Sorts a table by the column whose title was clicked, and leads from a note back to the row that refers to it.

/**
 * NaN for other words, and for blanks.
 * @param {string} text
 */
function numberIn(text) {
  const number = ["baseline", "within noise"].includes(text) ? 1 : Number.parseFloat(text.replaceAll(",", ""));
  return text.includes("faster") ? 1 / number : number;
}

/**
 * Rows stay in their groups, and those without a figure stay last in either direction.
 * @param {HTMLTableElement} table
 * @param {HTMLTableCellElement} title
 */
function sort(table, title) {
  const direction = title.ariaSort === "ascending" ? -1 : 1;
  for (const other of table.querySelectorAll("thead th")) {
    other.removeAttribute("aria-sort");
  }
  title.ariaSort = direction > 0 ? "ascending" : "descending";

  const words = new Intl.Collator("en", { numeric: true });
  for (const body of table.tBodies) {
    const rows = Array.from(body.querySelectorAll("tr[data-tags]"), (row) => {
      const text = row.children[title.cellIndex].textContent ?? "";
      return { row, text, number: numberIn(text) };
    });
    rows.sort((a, b) =>
      title.classList.contains("words")
        ? direction * words.compare(a.text, b.text)
        : Number(Number.isNaN(a.number)) - Number(Number.isNaN(b.number)) || direction * (a.number - b.number),
    );
    body.append(...rows.map(({ row }) => row));
  }
}

for (const table of document.querySelectorAll("table")) {
  for (const title of table.tHead?.querySelectorAll("th") ?? []) {
    title.addEventListener("click", () => sort(table, title));
  }
}

const back = document.getElementById("back");
document.addEventListener("click", ({ target }) => {
  if (back && target instanceof HTMLAnchorElement && target.classList.contains("note")) {
    document.getElementById("came-from")?.removeAttribute("id");
    target.id = "came-from";
    back.setAttribute("href", "#came-from");
    back.hidden = false;
    document.getElementById(target.hash.slice(1))?.append(back);
  }
});
