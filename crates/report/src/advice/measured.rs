//! Judges a configuration by the rules that need a measurement. Of several, the worst counts.

use pqshake_results::stats::{Estimate, Interval};
use pqshake_results::summary::{self, CellResult};
use pqshake_results::units::{count, figure, plural};
use pqshake_results::{Side, Sides, Status};

use super::checks::{Check, Judge};
use super::configuration::quoted;
use super::policy::Rule;
use crate::conditions::path;

/// TCP's, and TLS's own.
pub(super) const USUAL_ROUND_TRIPS: u32 = 2;

/// A figure with its interval, and where it was measured.
type Figure = (f64, Option<Interval>, String);

impl Judge<'_> {
    /// Whatever the policy, a configuration must have been seen to work.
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
            None if all.iter().any(|(status, ..)| *status == Status::Ok) => None,
            None => Some(Check::unknown(
                format!("it has no result: {}", reason(all.first()?.1)),
                Some(own.command("run", "")),
            )),
        }
    }

    pub fn measured(&self, rule: &Rule) -> Check {
        let (own, cells) = (self.own, self.own.judged());
        let of_cells = |pick: &dyn Fn(&CellResult) -> Option<Estimate>| -> Vec<Figure> {
            let figure = |(_, cell): &(usize, &CellResult)| {
                pick(cell).map(|(value, ci)| (value, ci, format!("on {}", path(&cell.cell))))
            };
            cells.iter().filter_map(figure).collect()
        };
        let run = |more| own.command("run", more);
        match rule {
            Rule::KeyShareBytes(most) => self.key_share(*most),
            Rule::NoExtraRoundTrip => self.round_trips(),
            Rule::LatencyMs(most) => {
                let figures = of_cells(&|cell| cell.handshake_ms.as_ref().and_then(|ms| Some((ms.median?, ms.ci))));
                limit("the median handshake", " ms", *most, figures, run(""))
            }
            Rule::TailMs(most) => {
                let figures = of_cells(&|cell| cell.handshake_ms.as_ref().and_then(|ms| Some((ms.p95?, ms.p95_ci))));
                limit("p95 of the handshake", " ms", *most, figures, run("--samples 200"))
            }
            Rule::OverheadPercent(most) => {
                let added = |ratio: f64| 100.0 * (ratio - 1.0);
                let figures = of_cells(&|cell| {
                    cell.vs_baseline.as_ref().map(|own| (added(own.ratio), own.ci.map(|ci| ci.map(added))))
                });
                limit("the time added to the baseline's", "%", *most, figures, run("--baseline X25519+ECDSA-P256"))
            }
            Rule::CpuUs(most) => {
                // On an emulated path, caches are cold.
                let mut figures =
                    of_cells(&|cell| Some((cell.cpu_us?.server.filter(|_| !cell.axes.network.emulated)?, None)));
                figures.extend(
                    own.loads.iter().filter_map(|(_, load)| Some((load.cpu_us.server?, None, "under load".into()))),
                );
                limit("the server's CPU time", " µs", *most, figures, run(""))
            }
            Rule::MemoryBytes(most) => {
                let of = |side: Side| {
                    own.memory.iter().filter_map(move |(_, result)| result.sides[side]).map(move |own| {
                        ((own.heap_peak_bytes + own.stack_bytes) as f64, None, format!("on the {}", side.name()))
                    })
                };
                limit(
                    "the peak heap with the call stack",
                    " B",
                    *most as f64,
                    Side::BOTH.into_iter().flat_map(of).collect(),
                    own.command("memory", ""),
                )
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
            let command = if kex.is_empty() { own.command("run", "") } else { quoted(["pqshake", "primitives", kex]) };
            return Check::unknown("its key share was not measured", Some(command));
        };
        let (key, ciphertext, limit) = (count(client), count(server), count(most));
        Check::of(
            client.max(server) <= most,
            format!("the key is {key} B and the ciphertext {ciphertext} B, and {limit} B is the most"),
        )
    }

    fn round_trips(&self) -> Check {
        let cells = self.own.judged();
        let counted = cells
            .iter()
            .filter(|(_, cell)| cell.axes.network.emulated)
            .filter_map(|(_, cell)| Some((cell.round_trips?, cell)));
        if let Some((trips, cell)) = counted.rev().max_by_key(|(trips, _)| *trips) {
            let usual = if trips > USUAL_ROUND_TRIPS { format!(", not {USUAL_ROUND_TRIPS}") } else { String::new() };
            return Check::of(
                usual.is_empty(),
                format!("it takes {} on {}{usual}", plural(trips.into(), "round trip"), path(&cell.cell)),
            );
        }
        let predicted = cells.iter().filter_map(|(_, cell)| Some(cell.predicted.as_ref()?.round_trips)).max();
        let prediction = predicted.map(|trips| format!(", and {trips} are predicted")).unwrap_or_default();
        Check::unknown(
            format!("its round trips were not counted{prediction}"),
            Some(self.own.command("run", "--network 4g")),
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
            false => {
                Check::unknown(format!("it was not measured on a machine with {name}"), Some(own.command("run", "")))
            }
        }
    }

    /// Of the algorithms that hold a secret during a handshake.
    fn timing(&self) -> Check {
        let own = self.own;
        let of = |name: &str| {
            let is_own_code =
                |stack: &String| own.cell.is_none_or(|cell| [stack, "external"].contains(&&*cell.stacks.server));
            let tests = own
                .leaks
                .iter()
                .map(|(_, test)| test)
                .filter(|test| test.subject.algorithm == name && is_own_code(&test.subject.stack));
            let check = |test: &summary::LeakResult| {
                let t = test.t.map(|t| format!(", with t = {t:.1}")).unwrap_or_default();
                let reason = format!(
                    "the timing test of {name} says \"{}\" after {}{t}",
                    test.verdict.name(),
                    plural(test.subject.samples, "call")
                );
                match test.verdict {
                    summary::Verdict::NoLeakFound => Check::of(true, reason),
                    summary::Verdict::LeakFound => Check::of(false, reason),
                    summary::Verdict::VariesByDesign => Check::unknown(reason + ", so it cannot tell", None),
                    summary::Verdict::Inconclusive => Check::unknown(reason, Some(self.timing_command(name))),
                }
            };
            let untested = || Check::unknown(format!("{name} had no timing test"), Some(self.timing_command(name)));
            tests.map(|test| check(test)).max_by_key(|check| check.verdict).unwrap_or_else(untested)
        };
        own.kex
            .into_iter()
            .chain(own.sigs.first().copied())
            .map(of)
            .rev()
            .max_by_key(|check| check.verdict)
            .expect("it has an algorithm")
    }

    fn timing_command(&self, name: &str) -> String {
        let stack =
            self.own.cell.map(|cell| &*cell.stacks.server).filter(|stack| !["openssl", "external"].contains(stack));
        quoted(["pqshake", "timing", name].into_iter().chain(stack.into_iter().flat_map(|stack| ["--stack", stack])))
    }
}

/// A figure whose interval holds the limit decides nothing.
fn limit(what: &str, unit: &str, most: f64, figures: Vec<Figure>, command: String) -> Check {
    let check = |(value, ci, place): Figure| {
        let reason = format!("{what} is {}{unit} {place}, and {}{unit} is the most", figure(value), figure(most));
        match ci.filter(|&[low, high]| low <= most && most < high) {
            Some([low, high]) => {
                let reason = format!("{reason}, but its interval is {} to {}", figure(low), figure(high));
                (Check::unknown(reason, Some(format!("{command} --budget 60s"))), value)
            }
            None => (Check::of(value <= most, reason), value),
        }
    };
    let worst = figures.into_iter().map(check).max_by(|a, b| a.0.verdict.cmp(&b.0.verdict).then(a.1.total_cmp(&b.1)));
    worst.map_or_else(|| Check::unknown(format!("{what} was not measured"), Some(command.clone())), |(check, _)| check)
}
