//! Judges a configuration by the rules that limit a measured figure. Of several measurements, the worst counts.

use pqshake_results::axes::path_label;
use pqshake_results::units::{count, figure};
use pqshake_results::{Handshake, Side, Sides, Status};

use crate::advice::check::{Check, Verdict};
use crate::advice::commands::{network_flags, quoted};
use crate::advice::judge::{CLASSICAL_BASELINE, Judge};
use crate::latency::Latency;
use crate::stats::{Estimate, added_percent};
use crate::summary::{CellResult, Milestone};

/// One measurement of the figure that a rule limits.
struct Figure {
    estimate: Option<Estimate>,
    /// Where it was measured, such as "on 4g".
    place: String,
    /// The command that measures it there.
    command: Option<String>,
}

impl Figure {
    fn exact(value: f64, place: String) -> Self {
        Self { estimate: Some((value, None)), place, command: None }
    }
}

impl Judge<'_> {
    /// Limits the median time on each path.
    pub fn median_time(&self, max_ms: f64) -> Check {
        let figures = self.on_each_path("", |cell| cell.judged_ms().and_then(|ms| Some((ms.median?, ms.ci))));
        limit(&format!("the median {}", self.milestone_name()), " ms", max_ms, figures, self.run(""))
    }

    /// Limits p95 of the time on each path.
    pub fn tail_time(&self, max_ms: f64) -> Check {
        let enough = "--samples 200";
        let figures = self.on_each_path(enough, |cell| cell.judged_ms().and_then(|ms| Some((ms.p95?, ms.p95_ci))));
        limit(&format!("p95 of the {}", self.milestone_name()), " ms", max_ms, figures, self.run(enough))
    }

    fn milestone_name(&self) -> &'static str {
        let is_first_byte = self.config.judged().iter().any(|(_, cell)| cell.milestone() == Milestone::FirstByte);
        if is_first_byte { "first byte" } else { "handshake" }
    }

    /// Limits the server's CPU time for a handshake. Emulated paths do not count, since caches are cold there.
    pub fn server_cpu(&self, max_us: f64) -> Check {
        let cells = self.config.judged().into_iter().filter(|(_, cell)| !cell.is_emulated());
        let alone = cells.filter_map(|(_, cell)| {
            Some(Figure::exact(cell.cpu_us?.server?, format!("on {}", path_label(&cell.cell))))
        });
        let loads = self.config.loads.iter();
        let loaded = loads.filter_map(|(_, load)| Some(Figure::exact(load.cpu_us.server?, "under load".into())));
        limit("the server's CPU time", " µs", max_us, alone.chain(loaded).collect(), self.run(""))
    }

    /// Limits the peak heap plus the call stack of each side, in a full handshake.
    pub fn memory(&self, max_bytes: u64) -> Check {
        let mut figures = Vec::new();
        for side in Side::BOTH {
            let full = self.config.memory.iter().filter(|(_, result)| result.cell.handshake == Handshake::Full);
            for footprint in full.filter_map(|(_, result)| result.sides[side]) {
                let bytes = footprint.heap_peak_bytes + footprint.stack_bytes;
                figures.push(Figure::exact(bytes as f64, format!("on the {}", side.name())));
            }
        }
        limit("the peak heap with the call stack", " B", max_bytes as f64, figures, self.config.command("memory", ""))
    }

    /// Limits both key shares, as sent in TLS or else as `primitives` found them.
    pub fn key_share(&self, max: u64) -> Check {
        let (config, kex) = (self.config, self.config.kex.unwrap_or_default());
        let name = format!("key share ({kex})");
        let in_tls = config.cells.iter().find_map(|(_, cell)| {
            Sides::try_each(|side| {
                let parts =
                    cell.messages.iter().filter(|message| message.sender == side).flat_map(|message| &message.parts);
                parts.filter(|part| part.name == name).map(|part| part.bytes).max()
            })
        });
        let alone =
            config.primitives.iter().filter(|(_, result)| result.subject.algorithm == kex).find_map(|(_, result)| {
                let sizes = result.sizes.as_ref()?;
                Some(Sides { client: sizes.public_key_bytes, server: sizes.ciphertext_bytes? })
            });
        let Some(Sides { client, server }) = in_tls.or(alone) else {
            let command = if kex.is_empty() { self.run("") } else { Some(quoted(["pqshake", "primitives", kex])) };
            return Check::unknown("its key share was not measured", command);
        };
        let (key, ciphertext, limit) = (count(client), count(server), count(max));
        Check::of(
            client.max(server) <= max,
            format!("the key is {key} B and the ciphertext {ciphertext} B, and the limit for a key share is {limit} B"),
        )
    }

    /// Passes if the configuration, or else each of its algorithms, worked on a machine with this architecture.
    pub fn architecture(&self, name: &str) -> Check {
        let config = self.config;
        let is_there = |run: usize, status| status == Status::Ok && self.runs[run].run.header.environment.arch == name;
        let in_tls = config.cells.iter().any(|(run, result)| is_there(*run, result.status))
            || config.loads.iter().any(|(run, result)| is_there(*run, result.status))
            || config.memory.iter().any(|(run, result)| is_there(*run, result.status));
        let alone = |algorithm| {
            config
                .primitives
                .iter()
                .any(|(run, result)| result.subject.algorithm == algorithm && is_there(*run, result.subject.status))
        };
        if in_tls || config.names().all(alone) {
            return Check::of(true, format!("it was measured on {name}"));
        }
        let check = Check::unknown(format!("it was not measured on a machine with {name}"), self.run(""));
        Check { machine: Some(name.into()), ..check }
    }

    /// One figure for each judged cell. `pick` has `None` for one with too few samples, which `more` flags would give.
    fn on_each_path(&self, more: &str, pick: impl Fn(&CellResult) -> Option<Estimate>) -> Vec<Figure> {
        let figure = |(_, cell): (usize, &CellResult)| Figure {
            estimate: pick(cell),
            place: format!("on {}", path_label(&cell.cell)),
            command: self.run(&format!("{} {more}", network_flags(&cell.cell.network))),
        };
        self.config.judged().into_iter().map(figure).collect()
    }

    /// Limits the percentage that the configuration adds to a classical baseline's time on each path.
    pub fn overhead(&self, max: f64) -> Check {
        let figures = self.on_each_path(CLASSICAL_BASELINE, |cell| {
            let versus = cell.vs_baseline.as_ref().filter(|_| self.has_a_classical_baseline(cell))?;
            let change = Latency::median(cell.milestone()).change(cell);
            let (ratio, ci) = change.map_or((versus.ratio, versus.ci), |change| (change.ratio, change.ci));
            Some((added_percent(ratio), ci.map(|ci| ci.map(added_percent))))
        });
        limit("the time added to a classical baseline's", "%", max, figures, self.run(CLASSICAL_BASELINE))
    }
}

/// The worst check among the figures. One whose confidence interval holds the limit decides nothing, and gives way to
/// one from the same place that does.
fn limit(what: &str, unit: &str, max: f64, figures: Vec<Figure>, command: Option<String>) -> Check {
    let check = |Figure { estimate, place, command }: &Figure| {
        let Some((value, ci)) = *estimate else {
            return Check::unknown(format!("{what} is not known {place}"), command.clone());
        };
        let reason = format!("{what} is {}{unit} {place}, and the limit is {}{unit}", figure(value), figure(max));
        match ci.filter(|&[low, high]| low <= max && max < high) {
            Some([low, high]) => Check::unknown(
                format!("{reason}, but its 95% CI is {} to {}", figure(low), figure(high)),
                command.as_ref().map(|command| format!("{command} --precision 0.1% --budget 60s")),
            ),
            None => Check::of(value <= max, reason),
        }
    };
    let all: Vec<_> = figures.iter().map(|figure| (check(figure), figure)).collect();
    let is_settled =
        |place| all.iter().any(|(check, figure)| figure.place == place && check.verdict != Verdict::Unknown);
    let counted = all.iter().filter(|(check, figure)| check.verdict != Verdict::Unknown || !is_settled(&*figure.place));
    let value = |figure: &Figure| figure.estimate.map_or(0.0, |(value, _)| value);
    let worst = counted.max_by(|a, b| a.0.verdict.cmp(&b.0.verdict).then(value(a.1).total_cmp(&value(b.1))));
    worst.map_or_else(|| Check::unknown(format!("{what} was not measured"), command), |(check, _)| check.clone())
}
