// Uses report.html as a reader does. `tests/cli/page.rs` makes the reports, and runs this once for each browser.

const assert = require("node:assert/strict");
const fs = require("node:fs");
const { after, before, test } = require("node:test");
const { accessibilityFaults, downloaded, launch, open, printed, using, waitUntil } = require("./browser.js");

const PHONE = { width: 390, height: 844 };
const RESULTS = JSON.parse(fs.readFileSync("matrix.json", "utf8")).results;
const BOXES = "#time-by-level-1";
let browser;

before(async () => {
  browser = await launch();
});
after(() => browser.close());

const shownTexts = (page, selector) =>
  page.$$eval(selector, (all) => all.filter((one) => one.checkVisibility()).map((one) => one.textContent));
const rowNames = async (page) => shownTexts(await page.$("table"), 'th[scope="row"]');
const tooltip = async (page) => (await shownTexts(page, "#tooltip")).join();
const marks = (page, figure) => page.$$eval(`${figure} .wide [data-one]:not([display])`, (all) => all.map((one) => one.ariaLabel));
const unfold = (page) =>
  page.$$eval("main details", (all) => {
    for (const fold of all) {
      Object.assign(fold, { name: "", open: true });
    }
  });
const isInView = (page, selector) =>
  page.$eval(selector, (element) => {
    const { left, top, right, bottom } = element.getBoundingClientRect();
    const covering = document.elementFromPoint((left + right) / 2, (top + bottom) / 2);
    return top >= 0 && left >= 0 && bottom <= innerHeight && right <= innerWidth && element.contains(covering);
  });
const scrollTo = (page, selector) => page.$eval(selector, (element) => element.scrollIntoView({ block: "center" }));

async function tick(page, filter, value) {
  const box = await page.evaluateHandle(
    (filter, value) => Array.from(document.getElementsByName(filter)).find((box) => box.parentElement.textContent === value),
    filter,
    value,
  );
  if (!(await box.evaluate((box) => box.checkVisibility()))) {
    await (await box.evaluateHandle((box) => box.closest("details").firstElementChild)).click();
  }
  await box.click();
}

test("the first screen names the run and the baseline, and says what ML-DSA costs", () =>
  using(browser, "ladder.html", async (page) => {
    assert.equal(await page.title(), 'The migration ladder (run "ladder")');
    const sentences = await shownTexts(page, "#answer li");
    assert.ok(sentences.length <= 5 && (await isInView(page, ".answer")));
    assert.match(sentences[0], /the baseline, X25519 \+ ECDSA-P256, takes/);
    assert.match(sentences.join(" "), /ML-DSA-65 .*?[\d.]+ ms.*?%/);
  }));

test("at 1,280 px the main tables of the default run are whole", () =>
  using(browser, "ladder.html", async (page) => {
    const hidden = await page.$$eval("section > .table .scroll", (all) => all.map((one) => one.scrollWidth - one.clientWidth));
    assert.deepEqual(hidden, [0, 0]);
  }));

test("a mark gives its median and both ends of its confidence interval on hover", () =>
  using(browser, "matrix.html", async (page) => {
    await page.hover(`${BOXES} .wide [data-one="0"]`);
    const [, name, ...figures] = (await tooltip(page)).match(/^(.*): median ([\d.]+) ms \(95% CI ([\d.]+) to ([\d.]+)\)/);
    const { median, ci } = RESULTS.find(({ kex, sig }) => `${kex} + ${sig}` === name).handshake_ms;
    assert.ok([median, ...ci].every((ms, index) => Math.abs(figures[index] / ms - 1) < 0.01), figures);
    await page.hover("h1");
    assert.equal(await tooltip(page), "");
  }));

test("Tab goes to a chart, the arrow keys go through its marks, and Escape hides their values", () =>
  using(browser, "matrix.html", async (page) => {
    const [first, second] = await marks(page, "#added-time-1");
    await page.focus("#theme");
    const seen = [];
    for (const key of ["Tab", "ArrowDown", "ArrowUp", "Escape"]) {
      await page.keyboard.press(key);
      seen.push(await tooltip(page));
    }
    assert.deepEqual(seen, [first, second, first, ""]);
    await page.keyboard.press("Tab");
    assert.equal(await page.evaluate(() => document.activeElement.textContent), "SVG");
  }));

test("an algorithm's name keeps that algorithm's rows and marks, and no others that hold its letters", () =>
  using(browser, "matrix.html", async (page) => {
    const height = () => page.$eval(`${BOXES} .wide svg`, (svg) => svg.getBoundingClientRect().height);
    const whole = await height();
    await page.type("#filter", "x25519");
    assert.deepEqual(await rowNames(page), ["X25519 + ECDSA-P256", "X25519 + ML-DSA-44"]);
    assert.deepEqual((await marks(page, BOXES)).map((words) => words.split(":")[0]), await rowNames(page));
    assert.ok((await height()) < whole);
    await page.type("#filter", " mldsa");
    assert.deepEqual(await rowNames(page), ["X25519 + ML-DSA-44"]);
    await page.type("#filter", " nonesuch");
    assert.deepEqual([await rowNames(page), await shownTexts(page, "figcaption")], [[], []]);
    await page.click("#filtered button");
    assert.deepEqual([(await rowNames(page)).length, await height()], [4, whole]);
  }));

test("the checkboxes of a column filter too, and the page says how", () =>
  using(browser, "matrix.html", async (page) => {
    await tick(page, "signature", "ML-DSA-44");
    await tick(page, "key exchange", "X25519MLKEM768");
    assert.deepEqual(await rowNames(page), ["X25519MLKEM768 + ML-DSA-44"]);
    assert.match((await shownTexts(page, "#filtered"))[0], /key exchange is X25519MLKEM768; signature is ML-DSA-44/);
    assert.equal((await marks(page, "#matrix-1")).length, 1);
    await tick(page, "key exchange", "X25519");
    assert.equal((await rowNames(page)).length, 2);
  }));

test("a table sorts by its figures in both directions", () =>
  using(browser, "matrix.html", async (page) => {
    const names = RESULTS.toSorted((a, b) => a.bytes.server - b.bytes.server).map(({ kex, sig }) => `${kex} + ${sig}`);
    for (const expected of [names, names.toReversed()]) {
      await page.click("::-p-text(server bytes)");
      assert.deepEqual(await rowNames(page), expected);
    }
  }));

test("a note is one click from its row, and the row one click from the note", () =>
  using(browser, "matrix.html", async (page) => {
    const link = "tbody a.note";
    const note = await page.$eval(link, (link) => link.hash);
    await page.click(link);
    assert.deepEqual([await isInView(page, note), await isInView(page, link)], [true, false]);
    await page.click(`${note} #back`);
    assert.ok(await isInView(page, link));
  }));

test("each level has a section in the contents, and their heat maps have one scale", () =>
  using(browser, "levels.html", async (page) => {
    assert.deepEqual((await shownTexts(page, "nav a")).slice(0, 3), ["Answer", "Level 1", "Level 3"]);
    await page.click("nav ::-p-text(Level 3)");
    assert.ok((await isInView(page, "#section-2 h2")) && (await isInView(page, "nav")));
    await waitUntil(async () => (await shownTexts(page, "[aria-current]")).join() === "Level 3");
    const scales = await page.$$eval('[id^="matrix"] .wide svg > g:last-child', (keys) => keys.map((key) => key.textContent));
    assert.deepEqual(scales, [scales[0], scales[0]]);
  }));

test("of several runs one is open at a time, and every chart names its runs", () =>
  using(browser, "all.html", async (page) => {
    const opened = () => shownTexts(page, ".run[open] h2");
    assert.deepEqual(await opened(), []);
    for (const run of ["Run 4", "Run 2"]) {
      await page.click(`nav ::-p-text(${run})`);
      assert.deepEqual(await opened(), [run]);
      assert.ok(await isInView(page, ".run[open] h2"));
    }
    const figures = await page.$$eval("figure", (all) => all.map((one) => [one.id, one.textContent]));
    assert.deepEqual(figures.filter(([, text]) => !/(\(|, )run \d/.test(text)).map(([id]) => id), []);
    assert.equal(await page.$eval("#run-2 figure", (figure) => figure.id), "p95-ms-by-loss-1");
  }));

for (const viewport of [undefined, PHONE]) {
  test(`every kind of chart is drawn with no text cut off, at ${viewport?.width ?? 1280} px`, () => {
    const describe = (svg) => {
      const frame = svg.getBoundingClientRect();
      const isCut = (text) => text.getBoundingClientRect().left < frame.left - 1 || text.getBoundingClientRect().right > frame.right + 1;
      const cut = Array.from(svg.querySelectorAll("text")).filter(isCut);
      return { name: svg.closest("figure").id, marks: svg.querySelectorAll("[data-one]").length, cut: cut.map((text) => text.textContent) };
    };
    const check = async (page) => {
      await unfold(page);
      const charts = await Promise.all((await page.$$(`${viewport ? ".narrow" : ".wide"} svg`)).map((svg) => svg.evaluate(describe)));
      assert.deepEqual(charts.filter(({ marks, cut }) => marks === 0 || cut.length > 0), []);
      const kinds = `added-time time-by-level time-by-signature time-by-key-exchange matrix bytes-of-server bytes-of-client
        median-ms-by-delay p95-ms-by-loss per-s-by-delay ip-bytes-by-loss last-byte-ms-by-response-size cost-by-bytes
        timeline cores rate p99-by-throughput median-by-throughput primitives memory`;
      assert.deepEqual(kinds.split(/\s+/).filter((kind) => !charts.some(({ name }) => name.startsWith(kind))), []);
      assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
      assert.match(await page.$eval("#p99-by-throughput-1 svg", (svg) => svg.textContent), /objective: p99 within 1000 ms/);
    };
    return using(browser, "all.html", check, viewport);
  });
}

test("a chart is saved as the filter leaves it, as CSV, SVG and PNG", () =>
  using(browser, "matrix.html", async (page) => {
    await page.type("#filter", "ML-DSA-44");
    const files = {};
    for (const format of ["CSV", "PNG", "SVG"]) {
      await page.bringToFront();
      await page.click(`${BOXES} .save ::-p-text(${format})`);
      files[format] = await downloaded(`time-by-level-1.${format.toLowerCase()}`);
    }
    const [header, ...rows] = files.CSV.toString().trim().split("\n").map((line) => line.split(","));
    const medians = RESULTS.filter(({ sig }) => sig === "ML-DSA-44").map(({ handshake_ms }) => handshake_ms.median);
    assert.deepEqual(rows.map((row) => Number(row.at(header.indexOf("median_ms") - header.length))), medians);
    assert.ok(files.SVG.includes("X25519 + ML-DSA-44") && !files.SVG.includes("ECDSA"));

    const colours = async (source) => {
      const image = Object.assign(new Image(), { src: source });
      await image.decode();
      const canvas = new OffscreenCanvas(image.width, image.height).getContext("2d");
      canvas.drawImage(image, 0, 0);
      const pixels = new Set(new Uint32Array(canvas.getImageData(0, 0, image.width, image.height).data.buffer));
      return [image.width, pixels.has(0xffffffff), pixels.has(0xff005ed5)];
    };
    assert.deepEqual(await page.evaluate(colours, `data:image/png;base64,${files.PNG.toString("base64")}`), [2400, true, true]);
    assert.deepEqual(await page.evaluate(colours, `data:image/svg+xml;base64,${files.SVG.toString("base64")}`), [800, true, true]);
  }));

const isDark = (page) =>
  page.evaluate(() => {
    const lightness = (selector, property) => Number(getComputedStyle(document.querySelector(selector))[property].match(/\d+/)[0]);
    return [lightness("body", "backgroundColor") < 64, lightness(".paper", "fill") < 64, lightness("svg", "color") > 192];
  });

test("the theme follows the system, and a button switches it", async () => {
  const dark = await launch({ isDark: true });
  try {
    for (const [one, expected] of [[browser, false], [dark, true]]) {
      await using(one, "matrix.html", async (page) => {
        assert.deepEqual(await isDark(page), Array(3).fill(expected));
        await page.click("#theme");
        assert.deepEqual(await isDark(page), Array(3).fill(!expected));
      });
    }
  } finally {
    await dark.close();
  }
});

test("on a phone the contents open from a bar, a tap gives a value, and a table keeps its names and header", () => {
  const check = async (page) => {
    assert.deepEqual(await shownTexts(page, "nav a"), []);
    await page.click("nav summary");
    await page.click("nav ::-p-text(Results)");
    assert.ok((await isInView(page, "#section-1 h2")) && (await isInView(page, "nav summary")));
    assert.deepEqual(await shownTexts(page, "nav a"), []);

    const mark = 'figure .narrow [data-one="1"]';
    await scrollTo(page, mark);
    await page.tap(mark);
    await waitUntil(async () => (await tooltip(page)) === (await page.$eval(mark, (mark) => mark.ariaLabel)));
    assert.ok(await page.$eval("#tooltip", (tip) => tip.getBoundingClientRect().right <= innerWidth));

    const long = ".scroll:has(.group)";
    await scrollTo(page, long);
    const moved = await page.$eval(long, (table) => {
      table.scrollTo(9999, 9999);
      return table.scrollLeft > 0 && table.scrollTop > 0;
    });
    const pinned = ['tbody:last-child tr:nth-last-child(2) th[scope="row"]', "thead th:last-child"];
    assert.deepEqual([moved, await isInView(page, `${long} ${pinned[0]}`), await isInView(page, `${long} ${pinned[1]}`)], [true, true, true]);
  };
  return using(browser, "long.html", check, PHONE);
});

test("in print the filter is stated, and the header repeated, on every sheet of a table", () =>
  using(browser, "long.html", async (page) => {
    await page.click("#theme");
    await page.type("#filter", "X25519 X448 P-256");
    const sheets = await printed(page);
    assert.match(sheets[0], /Tables and charts are filtered: key exchange is X25519 or X448 or P-256/);
    const ofTheTable = sheets.filter((sheet) => /X25519 \+ ECDSA-P256 [\d.,]+ baseline/.test(sheet));
    assert.ok(ofTheTable.length > 1, sheets.join("\n"));
    for (const sheet of ofTheTable) {
      assert.match(sheet, /72 of 96 rows, filtered: key exchange is X25519 or X448 or P-256.*vs baseline/);
      assert.doesNotMatch(sheet, /ML-KEM-512 \+ ECDSA-P256 [\d.,]+ /);
    }
  }));

for (const [name, viewport] of [["ladder.html"], ["matrix.html", PHONE], ["all.html"]]) {
  test(`axe-core finds nothing serious in ${name}, in either theme`, () => {
    const check = async (page) => {
      await page.$$eval("header details, .run:nth-of-type(4), .run:nth-of-type(4) details", (all) => {
        for (const fold of all) {
          fold.open = innerWidth > 860;
        }
      });
      assert.deepEqual(await accessibilityFaults(page), []);
      await page.click("#theme");
      if (!viewport) {
        await page.type("#filter", "X25519");
      }
      assert.deepEqual(await accessibilityFaults(page), []);
    };
    return using(browser, name, check, viewport);
  });
}

test("stored text stays text in the title, the answer, the filters, the tables and the charts", () =>
  using(browser, "hostile.html", async (page) => {
    const text = "<script>console.log(1)</script><img src=x>&amp;";
    await page.hover('#added-time-1 .wide [data-one="0"]');
    const places = [await page.title(), await tooltip(page)];
    for (const selector of ["#answer", "form", "nav", "table", "figure svg"]) {
      places.push(await page.$eval(selector, (element) => element.textContent));
    }
    assert.deepEqual(places.filter((place) => !place.includes(text)), []);
    assert.equal(await page.$("img"), null);
  }));

test("a message, a request or a fault of accessibility would be seen", async () => {
  const additions = '<script>console.log("seen")</script><img alt="" src="https://blocked.invalid/"><button></button>';
  fs.writeFileSync("control.html", fs.readFileSync("matrix.html", "utf8") + additions);
  const { page, faults } = await open(browser, "control.html");
  await waitUntil(() => faults.includes("seen") && faults.some((fault) => fault.includes("blocked.invalid")));
  assert.match((await accessibilityFaults(page)).join(), /button-name/);
});
