// Shows the values of a chart's mark under the pointer, after a tap, or with the keyboard's focus.
// Tab goes to a chart, and the arrow keys go from mark to mark.

const tooltip = /** @type {HTMLElement} */ (document.getElementById("tooltip"));
const STEPS = new Map([["ArrowDown", 1], ["ArrowRight", 1], ["ArrowUp", -1], ["ArrowLeft", -1]]);

/** @param {EventTarget | null} target */
const markAt = (target) => (target instanceof SVGElement ? target.closest("[data-one]") : null);

/** @param {Element} svg */
const shownMarks = (svg) => Array.from(svg.querySelectorAll("g")).filter((g) => g.matches("[data-one]:not([display])"));

/** @param {Element | null} mark */
function show(mark) {
  tooltip.hidden = !mark;
  if (!mark) {
    return;
  }
  tooltip.textContent = mark.ariaLabel;
  const box = (mark.querySelector(".target") ?? mark).getBoundingClientRect();
  const [width, height] = [tooltip.offsetWidth, tooltip.offsetHeight];
  const left = Math.max(4, Math.min(box.left + (box.width - width) / 2, document.documentElement.clientWidth - width - 4));
  const top = box.bottom + height + 8 < innerHeight ? box.bottom + 4 : box.top - height - 4;
  tooltip.style.left = `${left + scrollX}px`;
  tooltip.style.top = `${top + scrollY}px`;
}

/**
 * Makes one mark of a chart its stop for the Tab key.
 * @param {Element} svg
 * @param {Element | undefined} mark
 */
function setTabStop(svg, mark) {
  svg.querySelector('[tabindex="0"]')?.setAttribute("tabindex", "-1");
  mark?.setAttribute("tabindex", "0");
}

for (const figure of document.querySelectorAll("figure")) {
  const data = figure.querySelectorAll("li");
  for (const svg of figure.querySelectorAll("svg")) {
    for (const mark of shownMarks(svg)) {
      mark.role = "img";
      mark.ariaLabel = data[Number(mark.dataset.one)].textContent;
      mark.tabIndex = -1;
    }
    const reset = () => setTabStop(svg, shownMarks(svg)[0]);
    figure.addEventListener("filtered", reset);
    reset();
  }
}

for (const type of ["pointerover", "pointerup", "focusin"]) {
  document.addEventListener(type, ({ target }) => show(markAt(target)));
}
document.addEventListener("keydown", (event) => {
  const [mark, step] = [markAt(event.target), STEPS.get(event.key)];
  const svg = mark?.closest("svg");
  if (event.key === "Escape") {
    show(null);
  } else if (svg && step) {
    event.preventDefault();
    const marks = shownMarks(svg);
    const next = marks.at((marks.findIndex((other) => other.isSameNode(mark)) + step) % marks.length);
    setTabStop(svg, next);
    next?.focus();
  }
});
