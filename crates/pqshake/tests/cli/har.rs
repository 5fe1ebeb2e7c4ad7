//! A HAR file of a small page, as Chrome exports one.

use serde_json::{Value, json};

/// Stands in every cookie, header and query of the archive, and must reach no result.
pub const SECRET: &str = "s3cr3t-of-the-visitor";

/// The size of all its responses.
pub const PAGE_BYTES: u64 = 217_000;

/// Six requests to five origins. The longest chain is the document, a style sheet and a font, each on a new connection.
pub fn page() -> Value {
    let (document, style, script) =
        ("https://www.shop.test/", "https://css.shop.test/a.css", "https://js.shop.test/a.js");
    let entries = [
        (document, 0, 30_000, None),
        (style, 105, 20_000, Some(document)),
        (script, 105, 90_000, Some(document)),
        ("https://www.shop.test/a.png", 106, 50_000, Some(document)),
        ("https://fonts.shop.test/a.woff2", 210, 25_000, Some(style)),
        (&format!("https://api.shop.test/cart?token={SECRET}"), 210, 2_000, Some(script)),
    ];
    let entry = |(url, start_ms, bytes, initiator): (&str, u32, u64, Option<&str>)| {
        let (cookies, headers) =
            (json!([{"name": "id", "value": SECRET}]), json!([{"name": "Authorization", "value": SECRET}]));
        json!({
            "pageref": "page_1",
            "startedDateTime": format!("2026-01-01T00:00:00.{start_ms:03}Z"),
            "time": 100,
            "request": {"method": "GET", "url": url, "cookies": cookies, "headers": headers},
            "response": {"status": 200, "httpVersion": "h2", "cookies": cookies, "content": {}, "_transferSize": bytes},
            "timings": {"receive": 5},
            "_initiator": {"url": initiator},
        })
    };
    let page = json!({"id": "page_1", "startedDateTime": "2026-01-01T00:00:00.000Z", "pageTimings": {"onLoad": 400}});
    json!({"log": {"version": "1.2", "pages": [page], "entries": entries.map(entry)}})
}
