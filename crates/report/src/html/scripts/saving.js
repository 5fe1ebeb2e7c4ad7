// Saves a chart as the filters leave it, as SVG, PNG or CSV.

/** A PNG has this many dots for each pixel of its chart. */
const PNG_SCALE = 3;

/** @param {HTMLElement} figure */
function svgOf(figure) {
  const svg = /** @type {SVGSVGElement} */ (figure.querySelector("svg")?.cloneNode(true));
  for (const hidden of svg.querySelectorAll("[display]")) {
    hidden.remove();
  }
  const title = document.createElementNS(svg.namespaceURI, "title");
  title.textContent = figure.querySelector("strong")?.textContent ?? "";
  svg.prepend(title);
  return new XMLSerializer().serializeToString(svg);
}

/**
 * @param {HTMLElement} figure
 * @returns {Promise<Blob | null>}
 */
async function pngOf(figure) {
  const image = new Image();
  image.src = `data:image/svg+xml,${encodeURIComponent(svgOf(figure))}`;
  await image.decode();
  const canvas = document.createElement("canvas");
  [canvas.width, canvas.height] = [PNG_SCALE * image.width, PNG_SCALE * image.height];
  canvas.getContext("2d")?.drawImage(image, 0, 0, canvas.width, canvas.height);
  return new Promise((resolve) => canvas.toBlob(resolve));
}

/** @param {HTMLElement} figure */
function csvOf(figure) {
  return Array.from(figure.querySelectorAll("ol, li:not([hidden])"), (part) => part.getAttribute("data-csv")).join("");
}

/**
 * @param {HTMLElement} figure
 * @param {string} format
 */
async function save(figure, format) {
  const [text, type] = format === "csv" ? [csvOf(figure), "text/csv"] : [svgOf(figure), "image/svg+xml"];
  const file = format === "png" ? await pngOf(figure) : new Blob([text], { type });
  if (file) {
    const link = document.createElement("a");
    [link.href, link.download] = [URL.createObjectURL(file), `${figure.id}.${format}`];
    link.click();
  }
}

for (const figure of document.querySelectorAll("figure")) {
  for (const button of figure.querySelectorAll("button")) {
    button.addEventListener("click", () => save(figure, button.textContent?.toLowerCase() ?? ""));
  }
}
