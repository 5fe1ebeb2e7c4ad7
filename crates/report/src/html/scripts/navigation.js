// Opens what a link leads to, marks the section that is in view, and switches the theme.

const panels = /** @type {NodeListOf<HTMLDetailsElement>} */ (document.querySelectorAll("header > * > details"));
const links = /** @type {NodeListOf<HTMLAnchorElement>} */ (document.querySelectorAll("nav a"));
const narrow = matchMedia("(max-width: 860px)");

/** On a narrow screen the contents and the filters cover the page, so they start closed, and one opens at a time. */
function layOutPanels() {
  for (const panel of panels) {
    panel.name = narrow.matches ? "panel" : "";
    panel.open = !narrow.matches;
  }
}

/** @param {string} hash */
function reveal(hash) {
  const target = document.getElementById(hash.slice(1));
  for (let fold = target?.closest("details"); fold; fold = fold.parentElement?.closest("details")) {
    fold.open = true;
  }
  target?.scrollIntoView();
}

function markCurrentSection() {
  const hasBegun = (/** @type {HTMLAnchorElement} */ link) => {
    const section = document.getElementById(link.hash.slice(1));
    return section?.checkVisibility() && section.getBoundingClientRect().top < innerHeight / 3;
  };
  const current = Array.from(links).filter(hasBegun).at(-1);
  for (const link of links) {
    link.ariaCurrent = link === current ? "location" : null;
  }
}

for (const link of links) {
  link.addEventListener("click", () => {
    layOutPanels();
    reveal(link.hash);
  });
}
narrow.addEventListener("change", layOutPanels);
addEventListener("scroll", markCurrentSection, { passive: true });
layOutPanels();
reveal(location.hash);
markCurrentSection();

const theme = /** @type {HTMLButtonElement} */ (document.getElementById("theme"));
theme.ariaPressed = String(matchMedia("(prefers-color-scheme: dark)").matches);
theme.addEventListener("click", () => {
  const isDark = theme.ariaPressed !== "true";
  theme.ariaPressed = String(isDark);
  document.documentElement.dataset.theme = isDark ? "dark" : "light";
});
