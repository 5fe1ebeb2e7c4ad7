// Starts the browser that the environment names, and opens reports in it. It can reach no other host.

const assert = require("node:assert/strict");
const { execFileSync } = require("node:child_process");
const fs = require("node:fs");
const path = require("node:path");
const { pathToFileURL } = require("node:url");
const puppeteer = require("puppeteer-core");

const TIMEOUT_MS = 180_000;
const DOWNLOADS = path.resolve("downloads");
const isFirefox = process.env.BROWSER === "firefox";

/** `isDark` is the setting of the reader's system. */
function launch({ isDark = false } = {}) {
  const chromiumFlags = ["--host-resolver-rules=MAP * ~NOTFOUND", ...(isDark ? ["--force-dark-mode"] : [])];
  if (process.getuid() === 0) {
    chromiumFlags.push("--no-sandbox");
  }
  return puppeteer.launch({
    browser: process.env.BROWSER,
    executablePath: execFileSync("which", [process.env.BROWSER_PROGRAM], { encoding: "utf8" }).trim(),
    timeout: TIMEOUT_MS,
    protocolTimeout: TIMEOUT_MS,
    args: isFirefox ? [] : chromiumFlags,
    downloadBehavior: isFirefox ? undefined : { policy: "allow", downloadPath: DOWNLOADS },
    extraPrefsFirefox: {
      ...JSON.parse(process.env.FIREFOX_PREFERENCES),
      "browser.download.folderList": 2,
      "browser.download.dir": DOWNLOADS,
      "layout.css.prefers-color-scheme.content-override": isDark ? 0 : 1,
    },
  });
}

/** Opens a report, and gives the page with a list that grows by each message, error and request that it causes. */
async function open(browser, name, viewport = { width: 1280, height: 720 }) {
  const [page, faults, url] = [await browser.newPage(), [], pathToFileURL(path.resolve(name)).href];
  page.setDefaultTimeout(TIMEOUT_MS);
  page.on("console", (message) => faults.push(message.text()));
  page.on("pageerror", (error) => faults.push(String(error)));
  page.on("request", (request) => request.url() === url || /^(data|blob):/.test(request.url()) || faults.push(request.url()));
  await page.setViewport(viewport);
  await page.goto(url);
  return { page, faults };
}

/** Lets `use` have a report, which must log nothing and request nothing. */
async function using(browser, name, use, viewport) {
  const { page, faults } = await open(browser, name, viewport);
  await use(page);
  assert.deepEqual(faults, []);
  await page.close();
}

async function waitUntil(isDone) {
  const deadline = Date.now() + TIMEOUT_MS;
  while (!(await isDone())) {
    assert.ok(Date.now() < deadline, `it never happened: ${isDone}`);
    await new Promise((resolve) => setTimeout(resolve, 50));
  }
}

/** The bytes of a file that the page has saved. */
async function downloaded(name) {
  const file = path.join(DOWNLOADS, name);
  await waitUntil(() => fs.existsSync(file) && fs.statSync(file).size > 0 && !fs.readdirSync(DOWNLOADS).join().includes(".part"));
  return fs.readFileSync(file);
}

/** The rules that axe-core finds broken, seriously or critically. */
async function accessibilityFaults(page) {
  await page.evaluate(require("axe-core").source);
  const { violations } = await page.evaluate(() => axe.run({ resultTypes: ["violations"] }));
  const serious = violations.filter(({ impact }) => ["serious", "critical"].includes(impact));
  return serious.map(({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`);
}

/** The text of each sheet of the printed page. */
async function printed(page) {
  const text = execFileSync("pdftotext", ["-layout", "-", "-"], { input: await page.pdf({ format: "A4" }), encoding: "utf8" });
  return text.split("\f").map((sheet) => sheet.normalize("NFKC").replace(/\s+/g, " "));
}

module.exports = { accessibilityFaults, downloaded, launch, open, printed, using, waitUntil };
