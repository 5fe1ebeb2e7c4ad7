//! The three levels of `quantum-safe-web`: their time against an earlier build's, and their ratios with and without jobs.

use std::time::Instant;

use pqshake_analysis::stats::median;
use serde_json::Value;

use crate::earlier_build;
use crate::support::{Folder, PQSHAKE, Ran, number};

const ROUNDS: usize = 2;
const LEVELS: &str = "run quantum-safe-web --step level-1,level-3,level-5 --format json";

/// The ratio of a configuration to its baseline.
struct Ratio {
    name: String,
    value: f64,
    ci: [f64; 2],
}

impl Ratio {
    fn of(result: &Value) -> Self {
        let [value, low, high] = ["ratio", "ci/0", "ci/1"].map(|field| number(result, &format!("vs_baseline/{field}")));
        Self { name: format!("{} + {}", result["kex"], result["sig"]), value, ci: [low, high] }
    }

    fn percent_wide(&self) -> f64 {
        50.0 * (self.ci[1] - self.ci[0]) / self.value
    }
}

/// The seconds that a run takes, and its ratios. `command` leads up to the study's own words.
fn run(command: &str, flags: &str) -> (f64, Vec<Ratio>) {
    let start = Instant::now();
    let results = Ran::of(&mut Folder::new().command("env", &format!("{command} {LEVELS} {flags}"))).exits(0).results();
    let compared = results.iter().filter(|result| result["is_baseline"] == false);
    (start.elapsed().as_secs_f64(), compared.map(Ratio::of).collect())
}

pub fn time_and_agreement() {
    println!("The 33 configurations of quantum-safe-web's levels, in {ROUNDS} rounds (target: half the earlier time)");
    let mut builds = vec![
        ("one job on one core", format!("taskset --cpu-list 0 {PQSHAKE:?}"), ""),
        ("two jobs", format!("{PQSHAKE:?}"), "--jobs 2"),
        ("one job", format!("{PQSHAKE:?}"), ""),
    ];
    builds.extend(earlier_build::binary().map(|earlier| ("the earlier build", format!("{earlier:?}"), "")));
    let round = |_| Vec::from_iter(builds.iter().map(|(_, command, flags)| run(command, flags)));
    let rounds = Vec::from_iter((0..ROUNDS).map(round));
    for (index, (name, ..)) in builds.iter().enumerate() {
        for round in &rounds {
            let ((seconds, ratios), (last_seconds, _)) = (&round[index], round.last().unwrap());
            let widths = || ratios.iter().map(Ratio::percent_wide);
            print!(
                "  {name}: {seconds:.1} s, {:.2} of the time of {}; ",
                seconds / last_seconds,
                builds.last().unwrap().0
            );
            let (within, widest) = (widths().filter(|&width| width <= 5.0).count(), widths().fold(0.0, f64::max));
            println!("{within} CIs within ±5%, median ±{:.1}%, widest ±{widest:.1}%", median(widths()).unwrap());
        }
    }
    let pairs = |a: usize, b: usize| rounds.iter().flat_map(|round| round[a].1.iter().zip(&round[b].1)).collect();
    agreement("two jobs against one job on one core", pairs(0, 1));
    agreement("two jobs against one job on all cores", pairs(2, 1));
    let repeated = rounds.windows(2).flat_map(|rounds| rounds[0][2].1.iter().zip(&rounds[1][2].1));
    agreement("one job against its next run", repeated.collect());
}

fn agreement(what: &str, pairs: Vec<(&Ratio, &Ratio)>) {
    let change = |(a, b): &(&Ratio, &Ratio)| 100.0 * (b.value / a.value - 1.0);
    let overlapping = pairs.iter().filter(|(a, b)| a.ci[0] <= b.ci[1] && b.ci[0] <= a.ci[1]).count();
    let farthest = pairs.iter().max_by(|a, b| change(a).abs().total_cmp(&change(b).abs())).unwrap();
    println!(
        "  {what}: {overlapping} of {} CIs overlap; ratios differ by {:+.1}% at the median, {:.1}% either way, and at most \
         {:+.1}% for {}",
        pairs.len(),
        median(pairs.iter().map(change)).unwrap(),
        median(pairs.iter().map(|pair| change(pair).abs())).unwrap(),
        change(farthest),
        farthest.0.name,
    );
}
