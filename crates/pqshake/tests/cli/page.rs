//! `report.html` in Chromium and Firefox. The tests themselves are in `tests/page`, and this makes their reports.

use std::sync::LazyLock;

use crate::browser::firefox_preferences;
use crate::outside;
use crate::support::{Folder, Ran, assert_says};

/// The text of each page that the tests open, by its name, and the JSON of the first.
static FILES: LazyLock<Vec<(&str, String)>> = LazyLock::new(|| {
    let folder = Folder::new();
    let commands = [
        "run --kex X25519,X25519MLKEM768 --sig ECDSA-P256,ML-DSA-44 --samples 60",
        "run --kex X25519,X25519MLKEM768 --rtt 2ms,6ms --loss 0%,0.01% --samples 120",
        "run --kex X25519 --response 0,1KiB,1MB --samples 6",
        "load --server builtin --kex X25519 --duration 600ms --objective p99:1s",
        "primitives Kyber-768 --impl portable,optimized --samples 60",
        "memory --kex X25519",
        "run --level 1,3 --kex ML-KEM-512,P-256,ML-KEM-768,P-384 --sig ML-DSA-44,ECDSA-P256,ML-DSA-65,ECDSA-P384 --samples 2",
    ];
    for (words, name) in commands.into_iter().zip(1..) {
        folder.pqshake(&format!("{words} --out all/{name}")).exits(0);
    }
    let sizes = Vec::from_iter((1..=24).map(|size| format!("{size}B"))).join(",");
    folder
        .pqshake(&format!("run --kex X25519,X448,P-256,ML-KEM-512 --response {sizes} --samples 1 --out long"))
        .exits(0);
    folder.pqshake("run --samples 12 --out ladder").exits(0);
    folder.copy_with_hostile_names("all/1", "hostile");
    folder.pqshake("report all").exits(0);
    folder.pqshake("report hostile").exits(0);
    let pages = [("matrix.html", "all/1"), ("levels.html", "all/7"), ("all.html", "."), ("long.html", "long")];
    let pages = pages.into_iter().chain([("ladder.html", "ladder"), ("hostile.html", "hostile")]);
    let json = folder.pqshake("report all/1 --format json").exits(0).out;
    pages.map(|(name, run)| (name, folder.read(&format!("{run}/report.html")))).chain([("matrix.json", json)]).collect()
});

fn passes_its_tests_in(browser: &str, program: &'static str) {
    let programs = [program, "node", "pdftotext"].map(outside::program);
    let (Some(tools), [Some(program), Some(node), Some(_)]) = (outside::browser_tools(), programs) else { return };
    let folder = Folder::new();
    for (name, text) in FILES.iter() {
        folder.write(name, text);
    }
    let mut command = folder.command(node, "--test-reporter=tap");
    command.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/page/report.test.js"));
    command.env("NODE_PATH", tools.join("node_modules")).env("HOME", folder.path(""));
    command.env("BROWSER", browser).env("BROWSER_PROGRAM", program);
    let ran = Ran::of(command.env("FIREFOX_PREFERENCES", firefox_preferences().to_string())).exits(0);
    assert_says(ran.out, "# fail 0 # cancelled 0 # skipped 0");
}

#[test]
fn the_report_works_in_chromium() {
    passes_its_tests_in("chrome", "chromium");
}

#[test]
fn the_report_works_in_firefox() {
    passes_its_tests_in("firefox", "firefox-esr");
}
