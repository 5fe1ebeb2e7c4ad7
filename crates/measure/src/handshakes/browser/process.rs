//! Starts a headless browser with a new profile that trusts the run's roots, and that can resolve one name alone.

use std::fs::{self, File};
use std::io;
use std::iter::Cycle;
use std::net::Ipv4Addr;
use std::ops::Range;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use pqshake_results::RealBrowser;
use serde_json::json;

use super::control::Control;
use crate::servers::ProcessGroup;

const MAX_START_TIME: Duration = Duration::from_secs(60);
/// The server's ports, which are in a namespace of pqshake's own. Browsers refuse none of them, and have forgotten one
/// when it recurs.
const PORTS: Range<u16> = 11_000..32_000;

/// The namespaces of its sandbox cannot be made inside pqshake's. It loads nothing but pqshake's own page.
const CHROMIUM_FLAGS: [&str; 8] = [
    "--headless",
    "--no-sandbox",
    "--disable-gpu",
    "--no-first-run",
    "--no-proxy-server",
    "--disable-background-networking",
    "--disable-background-timer-throttling",
    "--disable-component-update",
];

/// What the cells that share a browser process have in common.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct BrowserKey {
    pub browser: RealBrowser,
    /// The name in the server's certificate.
    pub host: String,
    /// The server's address, to which that name resolves.
    pub address: Ipv4Addr,
}

/// A browser whose page waits for orders. Dropping this ends it.
pub(super) struct BrowserProcess {
    pub control: Control,
    /// The name by which it reaches the server.
    pub host: String,
    /// The roots that it trusts, as DER.
    pub roots: Vec<Vec<u8>>,
    /// Its name and version.
    pub version: String,
    ports: Cycle<Range<u16>>,
    _processes: ProcessGroup,
}

impl BrowserProcess {
    /// Starts the browser in the network namespace of the calling thread, and waits until its page has loaded.
    pub fn start(key: &BrowserKey, roots: Vec<Vec<u8>>) -> io::Result<Self> {
        let program = key.browser.programs().iter().find_map(|name| which::which(name).ok());
        let program =
            program.ok_or_else(|| io::Error::other("it is not installed; install it, or put it on the PATH"))?;
        let (mut processes, mut control) = (ProcessGroup::new()?, Control::start()?);
        let profile = &processes.folder().to_owned();
        let new_command = || {
            let mut command = Command::new(&program);
            command.env("HOME", profile).env("TMPDIR", profile).env_remove("XDG_RUNTIME_DIR").stdin(Stdio::null());
            command
        };
        let version = String::from_utf8_lossy(&new_command().arg("--version").output()?.stdout).into_owned();
        let version = version.split(" built on").next().unwrap_or_default().trim().to_owned();

        let mut command = new_command();
        let host = match key.browser {
            RealBrowser::Chromium => set_up_chromium(&mut command, profile, key, &roots)?,
            RealBrowser::Firefox => set_up_firefox(&mut command, profile, key, &roots)?,
        };
        let log = profile.join("log");
        processes.spawn(command.arg(control.url()).stdout(Stdio::null()).stderr(File::create(&log)?))?;
        let started = Instant::now();
        while !control.is_ready(Duration::from_millis(100))? {
            if processes.status().is_some() || started.elapsed() > MAX_START_TIME {
                let log = String::from_utf8_lossy(&fs::read(log)?).into_owned();
                let last = log.lines().next_back().unwrap_or("it gave no reason");
                return Err(io::Error::other(format!(
                    "it did not load a page ({last}); a snap or a Flatpak cannot run in pqshake's namespaces, so install another build"
                )));
            }
        }
        Ok(Self { control, host, roots, version, ports: PORTS.cycle(), _processes: processes })
    }

    /// So many server ports that this browser has not connected to lately.
    pub fn unused_ports(&mut self, count: usize) -> Vec<u16> {
        self.ports.by_ref().take(count).collect()
    }
}

/// Writes Chromium's profile and adds its flags. Returns the name by which it reaches the server.
fn set_up_chromium(command: &mut Command, profile: &Path, key: &BrowserKey, roots: &[Vec<u8>]) -> io::Result<String> {
    let roots = Vec::from_iter(roots.iter().map(|der| STANDARD.encode(der)));
    fs::create_dir(profile.join("Default"))?;
    fs::write(profile.join("Default/Preferences"), json!({"certificates": {"ca_certificates": roots}}).to_string())?;
    command.args(CHROMIUM_FLAGS).arg(format!("--user-data-dir={}", profile.display()));
    command.arg(format!("--host-resolver-rules=MAP {} {}, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", key.host, key.address));
    Ok(key.host.clone())
}

/// Writes Firefox's profile and adds its flags. Returns the name by which it reaches the server.
fn set_up_firefox(command: &mut Command, profile: &Path, key: &BrowserKey, roots: &[Vec<u8>]) -> io::Result<String> {
    for (number, root) in roots.iter().enumerate() {
        let name = format!("root-{number}");
        fs::write(profile.join(&name), root)?;
        let mut certutil = Command::new("certutil");
        let added =
            certutil.current_dir(profile).args(["-A", "-d", "sql:.", "-t", "C,,", "-n", &name, "-i", &name]).output();
        let remedy = "it takes a root only through certutil; install that, as with `sudo apt install libnss3-tools`";
        // A root that NSS cannot read is left out, and the trial handshake of its cell fails.
        added.map_err(|_| io::Error::other(remedy))?;
    }
    // Firefox resolves "localhost" to loopback, whatever its preferences say.
    let host = if key.host == "localhost" { "localhost." } else { &key.host };
    let preferences = json!({
        "network.dns.forceResolve": key.address,
        "network.manage-offline-status": false,
        // Its own requests go to a port where nothing listens, and so stay off the path.
        "network.proxy.type": 1,
        "network.proxy.http": "127.0.0.1",
        "network.proxy.http_port": 1,
        "network.proxy.ssl": "127.0.0.1",
        "network.proxy.ssl_port": 1,
        "network.proxy.no_proxies_on": format!("{host}, 127.0.0.1"),
        "network.proxy.allow_hijacking_localhost": true,
        "network.proxy.allow_bypass": false,
        "network.proxy.failover_direct": false,
        "network.connectivity-service.enabled": false,
        "network.trr.mode": 5,
        // The page waits for its next order for as long as other cells are sampled.
        "network.http.response.timeout": 0,
        "privacy.reduceTimerPrecision": false,
    });
    let lines =
        preferences.as_object().into_iter().flatten().map(|(name, value)| format!("user_pref({name:?}, {value});\n"));
    fs::write(profile.join("user.js"), lines.collect::<String>())?;
    command.args(["--headless", "--no-remote", "--profile"]).arg(profile);
    Ok(host.into())
}
