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

/// The preferences that send Firefox's requests for other hosts than localhost to a proxy that drops them.
pub fn firefox_preferences() -> Value {
    let proxy = mock(drop);
    json!({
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
    })
}

/// Firefox with its profile in the folder, about to open this port of localhost.
pub fn firefox(program: &str, folder: &Folder, port: u16, on_quic: bool) -> Command {
    let mut preferences = firefox_preferences();
    if on_quic {
        preferences["network.http.http3.force-use-alt-svc-mapping-for-testing"] = true.into();
        preferences["network.http.http3.alt-svc-mapping-for-testing"] = format!("localhost;h3=:{port}").into();
    }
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
