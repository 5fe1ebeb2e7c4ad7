// Hides the rows of tables and the marks of charts that the filters leave out, and says so.

/** @typedef {{ words: string, tags: string[] }} Condition Something is kept if it has any of the tags. */

const form = document.querySelector("form");
const search = /** @type {HTMLInputElement} */ (document.getElementById("filter"));
const banner = /** @type {HTMLElement} */ (document.getElementById("filtered"));
const boxes = Array.from(/** @type {NodeListOf<HTMLInputElement>} */ (document.querySelectorAll("fieldset input")));
const tagged = Array.from(/** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll("[data-tags]")), (element) => ({
  element,
  tags: new Set(element.dataset.tags?.split(" ")),
}));

/** @param {HTMLInputElement} box */
const nameOf = (box) => box.parentElement?.textContent ?? "";

/**
 * As on the command line, letter case, hyphens and underscores do not matter.
 * @param {string} name
 */
const normalize = (name) => name.toLowerCase().replace(/[-_\s]/g, "");

/**
 * A typed word picks the values of that very name, or else those that begin with it: X25519 is not X25519MLKEM768.
 * @param {string} word
 */
function named(word) {
  const exact = boxes.filter((box) => normalize(nameOf(box)) === normalize(word));
  return exact.length > 0 ? exact : boxes.filter((box) => normalize(nameOf(box)).startsWith(normalize(word)));
}

/**
 * Values of one filter are alternatives, and different filters must all hold.
 * @returns {Condition[]}
 */
function conditions() {
  const words = search.value.split(/\s+/).filter(Boolean);
  const unknown = words.filter((word) => named(word).length === 0);
  const picks = [...boxes.filter((box) => box.checked).map((box) => [box]), ...words.map(named)];
  const filters = Map.groupBy(picks.filter((pick) => pick.length > 0), (pick) => pick[0].name);
  const known = Array.from(filters.values(), (all) => {
    const byName = Map.groupBy(new Set(all.flat()), (box) => box.name);
    return {
      words: Array.from(byName, ([name, some]) => `${name} is ${some.map(nameOf).join(" or ")}`).join(", or "),
      tags: all.flat().map((box) => box.value),
    };
  });
  return [...known, ...unknown.map((word) => ({ words: `"${word}" names nothing here`, tags: [] }))];
}

/**
 * The statement stands in the table's header, which each printed page repeats.
 * @param {HTMLTableElement} table
 * @param {string} words
 */
function updateTable(table, words) {
  for (const body of table.tBodies) {
    body.hidden = !body.querySelector("[data-tags]:not([hidden])");
  }
  const [shown, all] = ["[data-tags]:not([hidden])", "[data-tags]"].map((rows) => table.querySelectorAll(rows).length);
  table.rows[0].hidden = words === "";
  table.rows[0].cells[0].textContent = `${shown} of ${all} rows, filtered: ${words}`;
}

/**
 * Hides the marks whose data are hidden, and closes the gaps between the rest. The scale stays as it is.
 * @param {HTMLElement} figure
 */
function updateChart(figure) {
  const kept = Array.from(figure.querySelectorAll("li"), (datum) => !datum.hidden);
  const state = kept.map(Number).join("");
  figure.hidden = !kept.includes(true);
  if (figure.hidden || state === (figure.dataset.kept ?? "1".repeat(kept.length))) {
    return;
  }
  figure.dataset.kept = state;
  const isKept = (/** @type {string} */ index) => kept[Number(index)];
  for (const svg of figure.querySelectorAll("svg")) {
    for (const group of svg.querySelectorAll("g")) {
      const { one, any, all } = group.dataset;
      const isShown = any?.split(" ").some(isKept) ?? (one ?? all)?.split(" ").every(isKept) ?? true;
      if (isShown) {
        group.removeAttribute("display");
      } else {
        group.setAttribute("display", "none");
      }
    }
    let height = 0;
    for (const band of svg.querySelectorAll("[data-height]:not([display])")) {
      band.setAttribute("transform", `translate(0 ${height})`);
      height += Number(band.getAttribute("data-height"));
    }
    svg.setAttribute("height", String(height));
    svg.setAttribute("viewBox", `0 0 ${svg.getAttribute("width")} ${height}`);
  }
  figure.dispatchEvent(new Event("filtered"));
}

function apply() {
  const all = conditions();
  for (const { element, tags } of tagged) {
    element.hidden = !all.every((condition) => condition.tags.some((tag) => tags.has(tag)));
  }
  const words = all.map((condition) => condition.words).join("; ");
  for (const table of document.querySelectorAll("table")) {
    updateTable(table, words);
  }
  for (const figure of document.querySelectorAll("figure")) {
    updateChart(figure);
  }
  banner.hidden = words === "";
  banner.children[0].textContent = words && `Tables and charts are filtered: ${words}.`;
}

if (form) {
  form.addEventListener("input", apply);
  form.addEventListener("submit", (event) => event.preventDefault());
  banner.children[1].addEventListener("click", () => {
    form.reset();
    apply();
  });
  // A browser may fill the form again when the page is reloaded.
  addEventListener("pageshow", () => conditions().length > 0 && apply());
}
