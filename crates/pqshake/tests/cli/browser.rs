//! Headless Chromium and Firefox, which may reach no host but localhost.

use std::process::Command;

use serde_json::{Value, json};

use crate::servers::{Server, mock};
use crate::support::{Folder, Ran};

const FLAGS: &str = "--headless --disable-gpu --user-data-dir=profile --no-first-run --disable-background-networking \
                     --disable-component-update '--host-resolver-rules=MAP localhost 127.0.0.1, MAP * ~NOTFOUND' \
                     --enable-logging=stderr --dump-dom";

/// Chromium with its profile in the folder. It prints the page whose address is added, and ends.
pub fn chromium(program: &str, folder: &Folder) -> Command {
    let mut command = folder.command(program, FLAGS);
    // It does not start as root otherwise.
    command.args(nix::unistd::Uid::effective().is_root().then_some("--no-sandbox"));
    command
}

/// Firefox with its profile in the folder, about to open this port of localhost. Its requests for other hosts go to a
/// proxy that drops them.
pub fn firefox(program: &str, folder: &Folder, port: u16, on_quic: bool) -> Command {
    let proxy = mock(drop);
    let preferences = json!({
        "network.proxy.type": 1,
        "network.proxy.http": "127.0.0.1",
        "network.proxy.http_port": proxy,
        "network.proxy.ssl": "127.0.0.1",
        "network.proxy.ssl_port": proxy,
        "network.proxy.allow_bypass": false,
        "network.proxy.failover_direct": false,
        "network.connectivity-service.enabled": false,
        "network.dns.disablePrefetch": true,
        "network.dns.disableIPv6": true,
        "network.trr.mode": 5,
        "network.http.http3.force-use-alt-svc-mapping-for-testing": on_quic,
        "network.http.http3.alt-svc-mapping-for-testing": if on_quic { format!("localhost;h3=:{port}") } else { "".into() },
    });
    let line = |(name, value): (&String, &Value)| format!("user_pref({name:?}, {value});\n");
    folder.write("user.js", preferences.as_object().unwrap().iter().map(line).collect::<String>());
    let mut command = folder.command(program, &format!("--headless --no-remote https://localhost:{port}/ --profile"));
    command.arg(folder.path("")).env("HOME", folder.path(""));
    command
}

/// Has Chromium trust a server's root and open its page. It gives the page, and the events of its network log.
pub fn visit(program: &str, server: &Server) -> (String, Vec<Value>) {
    let folder = Folder::new();
    let root: String = server.folder.read("ca.pem").lines().filter(|line| !line.starts_with('-')).collect();
    std::fs::create_dir_all(folder.path("profile/Default")).unwrap();
    folder.write("profile/Default/Preferences", json!({"certificates": {"ca_certificates": [root]}}).to_string());
    let mut command = chromium(program, &folder);
    let ran =
        Ran::of(command.arg("--log-net-log=log.json").arg(format!("https://localhost:{}/", server.port))).exits(0);
    // The log has an event on each line, and may lack its end.
    let event = |line: &str| serde_json::from_str(line.trim_end_matches([',', ']'])).ok();
    (ran.out, folder.read("log.json").lines().filter_map(event).collect())
}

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
    let mut command = self::chromium(chromium, &folder);
    let ran = Ran::of(command.arg(format!("--window-size={width},900")).arg(folder.path("page.html"))).exits(0);
    let title = ran.out.split_once("<title>").unwrap().1.split_once("</title>").unwrap().0;
    let bytes: Vec<u8> = serde_json::from_str(&format!("[{title}]")).unwrap_or_else(|_| panic!("{}", ran.err));
    let console = ran.err.lines().filter(|line| line.contains(":CONSOLE")).map(String::from).collect();
    Opened { seen: serde_json::from_slice(&bytes).unwrap(), console }
}
