//! Named networks, and the axes of an emulated path.

use std::time::Duration;

use pqshake_catalogue::{choose, fold};
use pqshake_results::{Network, PathSpec};

use super::axes::multiply;
use crate::settings::{InputError, KEYS, Layer, Section, Study, units};

const MAX_RTT: Duration = Duration::from_secs(60);

/// The name of a path that flags describe from nothing.
const CUSTOM: &str = "custom";

/// Round figures that stand for a kind of network; they describe no particular one.
pub fn built_in_networks() -> Vec<Network> {
    let path =
        |name: &str, rtt_ms, jitter_ms, loss_percent, down_kbit: u64, up_kbit: u64, mtu_bytes| Network::Emulated {
            name: name.into(),
            path: PathSpec {
                rtt_ms,
                jitter_ms,
                loss_down_percent: loss_percent,
                loss_up_percent: loss_percent,
                down_bit_per_s: Some(down_kbit * 1000),
                up_bit_per_s: Some(up_kbit * 1000),
                mtu_bytes,
                ..PathSpec::default()
            },
        };
    vec![
        Network::Memory,
        Network::Loopback,
        path("datacenter", 1.0, 0.0, 0.0, 1_000_000, 1_000_000, 1500),
        path("broadband", 20.0, 1.0, 0.0, 100_000, 20_000, 1500),
        path("4g", 50.0, 4.0, 0.0, 20_000, 5_000, 1500),
        path("3g", 150.0, 20.0, 0.5, 1_600, 768, 1500),
        path("intercontinental", 150.0, 1.0, 0.1, 100_000, 100_000, 1500),
        path("satellite", 600.0, 20.0, 0.5, 25_000, 3_000, 1500),
        path("iot", 300.0, 50.0, 2.0, 250, 250, 1280),
    ]
}

pub(super) struct Networks(Vec<Network>);

impl Networks {
    /// A study's own network replaces a built-in one of the same name.
    pub fn of(study: &Study) -> Result<Self, InputError> {
        let mut networks = Vec::new();
        for (name, settings) in &study.networks {
            if ["memory", "loopback"].contains(&fold(&name.text).as_str()) {
                return Err(name
                    .origin
                    .error(format!("{} is not an emulated network; choose another name", name.text)));
            }
            if let Some(extra) = path_keys().find_map(|key| settings.values(key).get(1)) {
                return Err(extra
                    .origin
                    .error("a network takes one value for each key; to sweep, put the list beside `network`"));
            }
            networks.extend(
                vary(PathSpec::default(), settings)?
                    .into_iter()
                    .map(|path| Network::Emulated { name: name.text.clone(), path }),
            );
        }
        networks.extend(built_in_networks());
        Ok(Self(networks))
    }

    /// The table's networks, with the emulated ones varied by its path keys.
    pub fn expand(&self, table: &Layer) -> Result<Vec<Network>, InputError> {
        if table.has("target") {
            return Ok(vec![Network::Real]);
        }
        let path_value = path_keys().find_map(|key| table.first(key));
        let choices = || self.0.iter().map(|network| (network.name(), network));
        let mut named = table.list("network", |name| choose("network", name, choices()).cloned())?;
        if named.is_empty() {
            named.push(
                path_value.map_or(Network::Loopback, |_| Network::Emulated {
                    name: CUSTOM.into(),
                    path: PathSpec::default(),
                }),
            );
        }
        if let Some(value) = path_value.filter(|_| named.iter().all(|network| network.path().is_none())) {
            return Err(value.origin.error(format!(
                "{} has no emulated path to change; leave out the network, or name an emulated one",
                named[0].name()
            )));
        }

        let mut networks = Vec::new();
        for network in named {
            match network {
                Network::Emulated { name, path } => {
                    networks.extend(
                        vary(path, table)?.into_iter().map(|path| Network::Emulated { name: name.clone(), path }),
                    );
                }
                local => networks.push(local),
            }
        }
        Ok(networks)
    }
}

pub(super) fn path_keys() -> impl Iterator<Item = &'static str> {
    KEYS.iter().filter(|key| key.section == Section::Path).map(|key| key.name)
}

fn vary(base: PathSpec, table: &Layer) -> Result<Vec<PathSpec>, InputError> {
    let ms = |text: &str| units::duration(text, MAX_RTT).map(|time| time.as_nanos() as f64 / 1e6);
    let mut items = vec![base];
    let paths = &mut items;
    // A named network's jitter gives way to a round trip that is too short for it.
    multiply(paths, table, "rtt", ms, |path, ms| (path.rtt_ms, path.jitter_ms) = (ms, path.jitter_ms.min(ms)))?;
    multiply(paths, table, "jitter", ms, |path, ms| path.jitter_ms = ms)?;
    multiply(paths, table, "loss", units::percent, |path, loss| {
        (path.loss_down_percent, path.loss_up_percent) = (loss, loss)
    })?;
    multiply(paths, table, "loss-down", units::percent, |path, loss| path.loss_down_percent = loss)?;
    multiply(paths, table, "loss-up", units::percent, |path, loss| path.loss_up_percent = loss)?;
    multiply(paths, table, "loss-burst", burst, |path, burst| path.loss_burst_packets = Some(burst))?;
    multiply(paths, table, "bandwidth", units::bit_rate, |path, rate| {
        (path.down_bit_per_s, path.up_bit_per_s) = (rate, rate)
    })?;
    multiply(paths, table, "bandwidth-down", units::bit_rate, |path, rate| path.down_bit_per_s = rate)?;
    multiply(paths, table, "bandwidth-up", units::bit_rate, |path, rate| path.up_bit_per_s = rate)?;
    multiply(
        paths,
        table,
        "queue",
        |text| units::whole(text, 1..=1_000_000),
        |path, queue| path.queue_packets = Some(queue),
    )?;
    multiply(
        paths,
        table,
        "mtu",
        |text| units::whole(text.trim_end_matches('B').trim_end(), 576..=9216),
        |path, mtu| path.mtu_bytes = mtu,
    )?;
    multiply(
        paths,
        table,
        "initcwnd",
        |text| units::whole(text, 1..=1000),
        |path, window| path.initcwnd_segments = window,
    )?;
    multiply(paths, table, "cc", congestion_control, |path, cc| path.cc = cc)?;

    match table.first("jitter").filter(|_| items.iter().any(|path| path.jitter_ms > path.rtt_ms)) {
        Some(jitter) => {
            Err(jitter.origin.error("jitter cannot be more than the round-trip time; lower it, or raise --rtt"))
        }
        None => Ok(items),
    }
}

fn burst(text: &str) -> Result<f64, String> {
    text.parse()
        .ok()
        .filter(|burst| (1.0..=1000.0).contains(burst))
        .ok_or_else(|| format!("{text:?} must be a number of packets from 1 to 1000"))
}

/// Takes what Linux ships, loaded or not, and whatever else this kernel has.
fn congestion_control(text: &str) -> Result<String, pqshake_catalogue::UnknownName> {
    const SHIPPED: &str =
        "cubic reno bbr bic cdg dctcp highspeed htcp hybla illinois lp nv scalable vegas veno westwood yeah";
    let loaded = std::fs::read_to_string("/proc/sys/net/ipv4/tcp_available_congestion_control").unwrap_or_default();
    let names = SHIPPED.split(' ').chain(loaded.split_whitespace());
    choose("congestion control", text, names.map(|name| (name, name.into())))
        .map_err(|error| error.see("sysctl net.ipv4.tcp_available_congestion_control"))
}
