// Follows a report's own script, uses the page as a reader would, and leaves what it saw in the page's title.

const table = document.querySelector("table");
const shown = () =>
  Array.from(table.tBodies[0].rows)
    .filter((row) => row.offsetHeight > 0)
    .map((row) => Array.from(row.cells, (cell) => cell.textContent));
const type = (words) => {
  const box = document.querySelector("#filter");
  box.value = words;
  box.dispatchEvent(new Event("input"));
  return shown();
};
const titles = Array.from(table.querySelectorAll("th"));
const column = titles.findIndex((title) => title.textContent === "server bytes");
const sort = () => {
  titles[column]?.querySelector("button").click();
  return shown().map((row) => Number(row[column]?.replaceAll(",", "")));
};
const describe = (svg) => {
  const frame = svg.getBoundingClientRect();
  const isCut = (text) => {
    const own = text.getBoundingClientRect();
    return own.left < frame.left - 1 || own.right > frame.right + 1;
  };
  return {
    name: svg.closest("figure").id,
    shapes: svg.querySelectorAll("rect, polyline, circle, polygon").length,
    cut: Array.from(svg.querySelectorAll("text"))
      .filter(isCut)
      .map((text) => text.textContent),
  };
};

const seen = {
  charts: Array.from(document.querySelectorAll("svg"))
    .filter((svg) => svg.getBoundingClientRect().height > 0)
    .map(describe),
  overflows: document.documentElement.scrollWidth > window.innerWidth,
  requests: performance.getEntriesByType("resource").map((entry) => entry.name),
  text: document.body.innerText,
  filtered: type("ml-dsa-44 X25519MLKEM768"),
  rows: type(""),
  sorted: [sort(), sort()],
};
document.title = Array.from(new TextEncoder().encode(JSON.stringify(seen))).join(",");
