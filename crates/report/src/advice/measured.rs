//! Judges a configuration by the rules that need a measurement. Of several, the worst counts.

use pqshake_analysis::stats::{Estimate, Proportion};
use pqshake_analysis::summary::{CellResult, LoadWarning, Warning};
use pqshake_results::units::{count, figure};
use pqshake_results::{Cause, Handshake, Side, Sides, Status};

use super::checks::{Check, Judge, Verdict};
use super::commands::{network_flags, quoted};
use super::configuration::about;
use super::policy::Rule;
use crate::conditions::path;
use crate::figures::lead;

pub(super) const CLASSICAL_BASELINE: &str = "--baseline X25519+ECDSA-P256";

/// A configuration that fails more often than this has no p99, and passes no policy.
const MAX_FAILING_SHARE: f64 = 0.01;

struct Figure {
    estimate: Option<Estimate>,
    place: String,
    /// What measures it there.
    command: Option<String>,
}

impl Judge<'_> {
    /// Whatever the policy, a configuration must have been seen to work, in nearly every attempt.
    pub fn works(&self) -> Option<Check> {
        let own = self.own;
        let cells = own.cells.iter().map(|(_, result)| (result.status, &result.reason, result.failures));
        let loads = own.loads.iter().map(|(_, result)| (result.status, &result.reason, result.failures));
        let mut all: Vec<_> =
            cells.chain(loads).chain(own.memory.iter().map(|(_, result)| (result.status, &result.reason, 0))).collect();
        if own.cell.is_none() {
            let subjects = own
                .primitives
                .iter()
                .map(|(_, result)| &result.subject)
                .chain(own.leaks.iter().map(|(_, result)| &result.subject));
            all.extend(subjects.map(|subject| (subject.status, &subject.reason, 0)));
        }
        let reason = |reason: &Option<String>| reason.clone().unwrap_or_default();
        match all.iter().find(|(status, _, failures)| *status == Status::Failed && *failures > 0) {
            Some((_, why, _)) => Some(Check::of(false, format!("it failed: {}", reason(why)))),
            None if all.iter().any(|(status, ..)| *status == Status::Ok) => self.too_many_failures(),
            None => Some(Check::unknown(format!("it has no result: {}", reason(all.first()?.1)), self.run(""))),
        }
    }

    fn too_many_failures(&self) -> Option<Check> {
        let of_cell = |(_, cell): &(usize, &CellResult)| {
            // On a lossy path, time-outs are the path's doing, and `max-p95` judges those.
            let is_lossy = cell.cell.network.path().is_some_and(|path| path.is_lossy());
            let excused = |cause| cause == Cause::ClientLimit || (is_lossy && cause == Cause::Timeout);
            let counted = || cell.failure_causes.iter().filter(|failure| !excused(failure.cause));
            let (count, total) = (counted().map(|failure| failure.count).sum(), cell.samples + cell.failures);
            let commonest = counted().next().filter(|_| Proportion { count, total }.share() > MAX_FAILING_SHARE)?;
            Some(format!("on {}, {}", path(&cell.cell), commonest.sentence(total)))
        };
        // Errors that come only with overload are a limit of capacity.
        let of_load = |warning: &Warning| match warning {
            Warning::Load(LoadWarning::ErrorsAtAnyLoad { light, .. }) if light.share() > MAX_FAILING_SHARE => {
                Some(format!("{} of {} attempts failed at light load", count(light.count), count(light.total)))
            }
            _ => None,
        };
        let of_loads = || self.own.loads.iter().flat_map(|(_, load)| &load.warnings).find_map(of_load);
        self.own.cells.iter().find_map(of_cell).or_else(of_loads).map(|reason| Check::of(false, reason))
    }

    pub fn measured(&self, rule: &Rule) -> Check {
        let own = self.own;
        let is_by_first_byte = own.judged().iter().any(|(_, result)| result.cell.is_judged_by_first_byte());
        let time = if is_by_first_byte { "first byte" } else { "handshake" };
        let exact = |value, place| Figure { estimate: Some((value, None)), place, command: None };
        match rule {
            Rule::KeyShareBytes(most) => self.key_share(*most),
            Rule::NoExtraRoundTrip => self.round_trips(),
            Rule::LatencyMs(most) => {
                let figures = self.on_each_path("", |cell| lead(cell).1.and_then(|ms| Some((ms.median?, ms.ci))));
                limit(&format!("the median {time}"), " ms", *most, figures, self.run(""))
            }
            Rule::TailMs(most) => {
                let enough = "--samples 200";
                let figures = self.on_each_path(enough, |cell| lead(cell).1.and_then(|ms| Some((ms.p95?, ms.p95_ci))));
                limit(&format!("p95 of the {time}"), " ms", *most, figures, self.run(enough))
            }
            Rule::OverheadPercent(most) => self.overhead(*most),
            Rule::CpuUs(most) => {
                // On an emulated path, caches are cold.
                let cells = own.judged().into_iter().filter(|(_, cell)| !cell.axes.network.emulated);
                let alone =
                    cells.filter_map(|(_, cell)| Some(exact(cell.cpu_us?.server?, format!("on {}", path(&cell.cell)))));
                let loaded =
                    own.loads.iter().filter_map(|(_, load)| Some(exact(load.cpu_us.server?, "under load".into())));
                limit("the server's CPU time", " µs", *most, alone.chain(loaded).collect(), self.run(""))
            }
            Rule::MemoryBytes(most) => {
                let of = |side: Side| {
                    let full = own.memory.iter().filter(|(_, result)| result.cell.handshake == Handshake::Full);
                    full.filter_map(move |(_, result)| result.sides[side]).map(move |own| {
                        exact((own.heap_peak_bytes + own.stack_bytes) as f64, format!("on the {}", side.name()))
                    })
                };
                let figures = Side::BOTH.into_iter().flat_map(of).collect();
                limit("the peak heap with the call stack", " B", *most as f64, figures, own.command("memory", ""))
            }
            Rule::Architecture(name) => self.architecture(name),
            _ => self.timing(),
        }
    }

    fn key_share(&self, most: u64) -> Check {
        let (own, kex) = (self.own, self.own.kex.unwrap_or_default());
        let part = format!("key share ({kex})");
        let in_tls = own.cells.iter().find_map(|(_, cell)| {
            Sides::try_each(|side| {
                let parts =
                    cell.messages.iter().filter(|message| message.sender == side).flat_map(|message| &message.parts);
                parts.filter(|own| own.name == part).map(|own| own.bytes).max()
            })
        });
        let alone =
            own.primitives.iter().filter(|(_, result)| result.subject.algorithm == kex).find_map(|(_, result)| {
                let sizes = result.sizes.as_ref()?;
                Some(Sides { client: sizes.public_key_bytes, server: sizes.ciphertext_bytes? })
            });
        let Some(Sides { client, server }) = in_tls.or(alone) else {
            let command = if kex.is_empty() { self.run("") } else { Some(quoted(["pqshake", "primitives", kex])) };
            return Check::unknown("its key share was not measured", command);
        };
        let (key, ciphertext, limit) = (count(client), count(server), count(most));
        Check::of(
            client.max(server) <= most,
            format!("the key is {key} B and the ciphertext {ciphertext} B, and {limit} B is the most"),
        )
    }

    fn architecture(&self, name: &str) -> Check {
        let own = self.own;
        let is_there = |run: usize, status| status == Status::Ok && self.runs[run].environment.arch == name;
        let in_tls = own.cells.iter().any(|(run, result)| is_there(*run, result.status))
            || own.loads.iter().any(|(run, result)| is_there(*run, result.status))
            || own.memory.iter().any(|(run, result)| is_there(*run, result.status));
        let alone = |algorithm| {
            own.primitives
                .iter()
                .any(|(run, result)| result.subject.algorithm == algorithm && is_there(*run, result.subject.status))
        };
        match in_tls || own.names().all(alone) {
            true => Check::of(true, format!("it was measured on {name}")),
            false => Check {
                machine: Some(name.into()),
                ..Check::unknown(format!("it was not measured on a machine with {name}"), self.run(""))
            },
        }
    }

    /// `pick` has `None` for a cell with too few samples, which `more` flags would give.
    fn on_each_path(&self, more: &str, pick: impl Fn(&CellResult) -> Option<Estimate>) -> Vec<Figure> {
        let figure = |(_, cell): (usize, &CellResult)| Figure {
            estimate: pick(cell),
            place: format!("on {}", path(&cell.cell)),
            command: self.run(&format!("{} {more}", network_flags(&cell.cell.network))),
        };
        self.own.judged().into_iter().map(figure).collect()
    }

    pub fn has_a_classical_baseline(&self, cell: &CellResult) -> bool {
        let is_classical = |name: &String| about(self.known, name).is_some_and(|about| !about.is_quantum_safe());
        cell.vs_baseline.as_ref().is_some_and(|versus| [&versus.kex, &versus.sig].into_iter().all(is_classical))
    }

    fn overhead(&self, most: f64) -> Check {
        let figures = self.on_each_path(CLASSICAL_BASELINE, |cell| {
            let versus = cell.vs_baseline.as_ref().filter(|_| self.has_a_classical_baseline(cell))?;
            let first_byte = versus
                .first_byte_ratio
                .filter(|_| cell.cell.is_judged_by_first_byte())
                .map(|own| (own, versus.first_byte_ci));
            let ((ratio, ci), added) = (first_byte.unwrap_or((versus.ratio, versus.ci)), |ratio| 100.0 * (ratio - 1.0));
            Some((added(ratio), ci.map(|ci| ci.map(added))))
        });
        limit("the time added to a classical baseline's", "%", most, figures, self.run(CLASSICAL_BASELINE))
    }
}

/// A figure whose interval holds the limit decides nothing, and gives way to one from the same place that does.
fn limit(what: &str, unit: &str, most: f64, figures: Vec<Figure>, command: Option<String>) -> Check {
    let check = |Figure { estimate, place, command }: &Figure| {
        let Some((value, ci)) = *estimate else {
            return Check::unknown(format!("{what} is not known {place}"), command.clone());
        };
        let reason = format!("{what} is {}{unit} {place}, and {}{unit} is the most", figure(value), figure(most));
        match ci.filter(|&[low, high]| low <= most && most < high) {
            Some([low, high]) => Check::unknown(
                format!("{reason}, but its interval is {} to {}", figure(low), figure(high)),
                command.as_ref().map(|command| format!("{command} --precision 0.1% --budget 60s")),
            ),
            None => Check::of(value <= most, reason),
        }
    };
    let all: Vec<_> = figures.iter().map(|own| (check(own), own)).collect();
    let is_settled = |place| all.iter().any(|(check, own)| own.place == place && check.verdict != Verdict::Unknown);
    let counted = all.iter().filter(|(check, own)| check.verdict != Verdict::Unknown || !is_settled(&*own.place));
    let value = |own: &Figure| own.estimate.map_or(0.0, |own| own.0);
    let worst = counted.max_by(|a, b| a.0.verdict.cmp(&b.0.verdict).then(value(a.1).total_cmp(&value(b.1))));
    worst.map_or_else(|| Check::unknown(format!("{what} was not measured"), command), |(check, _)| check.clone())
}
