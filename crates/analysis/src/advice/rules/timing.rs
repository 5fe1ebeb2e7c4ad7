//! Judges a configuration by the timing tests of the code that holds its secrets.

use pqshake_results::units::plural;
use pqshake_results::{Cell, Side};

use crate::advice::check::Check;
use crate::advice::commands::quoted;
use crate::advice::judge::Judge;
use crate::summary::{LeakResult, Verdict};

impl Judge<'_> {
    /// The worst outcome among the timing tests of the key exchange and of each leaf's signature algorithm.
    pub fn timing(&self) -> Check {
        let config = self.config;
        let client_leaf =
            config.cell.and_then(|cell| cell.client_chain.as_ref()?.signatures.first()).map(String::as_str);
        let secrets = [
            (config.kex, Side::Client),
            (config.kex, Side::Server),
            (config.sigs.first().copied(), Side::Server),
            (client_leaf, Side::Client),
        ];
        let checks = secrets.into_iter().filter_map(|(name, side)| Some(self.timing_of(name?, side)));
        Check::worst(checks).expect("it has an algorithm")
    }

    fn timing_of(&self, name: &str, side: Side) -> Check {
        let config = self.config;
        let stack = config.cell.map(|cell| &*cell.stacks[side]).filter(|&stack| stack != Cell::EXTERNAL);
        let mut words = vec!["pqshake", "timing", name];
        words.extend(stack.iter().flat_map(|stack| ["--stack", stack]));
        words.extend(
            config.cell.and_then(|cell| cell.implementation.as_deref()).iter().flat_map(|asked| ["--impl", asked]),
        );
        let command = Some(quoted(words));

        let used =
            config.cells.iter().flat_map(|(_, cell)| &cell.implementations).filter(|code| code.algorithm == name);
        let used: Vec<_> = used.map(|code| code.optimized).collect();
        let is_of_its_code = |test: &&LeakResult| {
            test.subject.algorithm == name
                && stack.is_none_or(|stack| stack == test.subject.stack)
                && (used.is_empty() || used.contains(&test.subject.optimized))
        };
        let check = |test: &LeakResult| {
            let t = test.t.map(|t| format!(", with t = {t:.1}")).unwrap_or_default();
            let (verdict, calls) = (test.verdict, plural(test.subject.samples, "call"));
            let reason = format!("the timing test of {name} says \"{verdict}\" after {calls}{t}");
            match test.verdict {
                Verdict::NoLeakFound => Check::of(true, reason),
                Verdict::LeakFound => Check::of(false, reason),
                Verdict::VariesByDesign => Check::unknown(reason + ", so it cannot tell", None),
                Verdict::Inconclusive => Check::unknown(reason, command.clone()),
            }
        };
        let tests = config.leaks.iter().map(|(_, test)| *test).filter(is_of_its_code);
        let worst = tests.map(check).max_by_key(|check| check.verdict);
        worst.unwrap_or_else(|| Check::unknown(format!("this implementation of {name} had no timing test"), command))
    }
}
