// Fetches what pqshake orders, and reports the times. `control.rs` has the other side.

/**
 * @typedef {object} Fetch
 * @property {string} url
 * @property {number} bytes The size that the response must have.
 * @property {{request: number, is_complete: boolean} | null} after The response that it waits for.
 * @property {number} delay_ms
 */

/**
 * Resolves when the browser has published the timing of so many responses, which it does a little after each.
 * @param {number} count
 * @returns {Promise<PerformanceResourceTiming[]>}
 */
function timings(count) {
  /** @type {PerformanceResourceTiming[]} */
  const entries = [];
  return new Promise((resolve) => {
    new PerformanceObserver((list, observer) => {
      const secure = list.getEntries().filter((entry) => entry.name.startsWith("https:"));
      entries.push(.../** @type {PerformanceResourceTiming[]} */ (secure));
      if (entries.length >= count) {
        observer.disconnect();
        resolve(entries);
      }
    }).observe({ type: "resource" });
  });
}

/**
 * Makes each request once what it waits for has arrived.
 * @param {Fetch[]} order
 */
async function load(order) {
  const published = timings(order.length);
  /** @type {{headers: Promise<Response>, body: Promise<void>}[]} */
  const responses = [];
  for (const { url, bytes, after, delay_ms } of order) {
    const send = async () => {
      if (after) await responses[after.request][after.is_complete ? "body" : "headers"];
      if (delay_ms > 0) await new Promise((resolve) => setTimeout(resolve, delay_ms));
      return fetch(url, { cache: "no-store" });
    };
    const headers = send();
    const body = headers.then(async (response) => {
      const { byteLength } = await response.arrayBuffer();
      if (byteLength !== bytes) throw new Error(`the body has ${byteLength} B, not ${bytes} B`);
    });
    responses.push({ headers, body });
  }
  await Promise.all(responses.map((response) => response.body));
  const entries = await published;
  const start = Math.min(...entries.map((entry) => entry.connectStart));
  return {
    first_byte_ms: Math.min(...entries.map((entry) => entry.responseStart)) - start,
    last_byte_ms: Math.max(...entries.map((entry) => entry.responseEnd)) - start,
  };
}

/** @type {object | null} */
let report = null;
for (;;) {
  const order = await fetch("/", { method: "POST", body: JSON.stringify(report) });
  report = await load(await order.json()).then(
    (times) => ({ Ok: times }),
    (error) => ({ Err: String(error) }),
  );
}
