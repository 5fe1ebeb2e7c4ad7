//! Opens a report in headless Chromium, which may reach no host.

use serde_json::Value;

use crate::support::{Folder, Ran};

const FLAGS: &str = "--headless --disable-gpu --user-data-dir=profile --no-first-run --disable-background-networking \
                     --disable-component-update '--host-resolver-rules=MAP * ~NOTFOUND' --enable-logging=stderr --dump-dom";

/// What a page did when it was opened.
pub struct Opened {
    /// What `inspect.js` saw.
    pub seen: Value,
    /// The messages that the page logged.
    pub console: Vec<String>,
}

/// Opens the page in a window of this width.
pub fn open(chromium: &str, html: &str, width: u32) -> Opened {
    let folder = Folder::new();
    folder.write("page.html", format!("{html}<script>{{{}}}</script>", include_str!("inspect.js")));
    let mut command = folder.command(chromium, &format!("{FLAGS} --window-size={width},900"));
    // It does not start as root otherwise.
    command.args(nix::unistd::Uid::effective().is_root().then_some("--no-sandbox"));
    let ran = Ran::of(command.arg(folder.path("page.html"))).exits(0);
    let title = ran.out.split_once("<title>").unwrap().1.split_once("</title>").unwrap().0;
    let bytes: Vec<u8> = serde_json::from_str(&format!("[{title}]")).unwrap_or_else(|_| panic!("{}", ran.err));
    let console = ran.err.lines().filter(|line| line.contains(":CONSOLE")).map(String::from).collect();
    Opened { seen: serde_json::from_slice(&bytes).unwrap(), console }
}
