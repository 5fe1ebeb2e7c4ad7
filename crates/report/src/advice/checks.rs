//! Judges a configuration by the rules that its algorithms alone decide.

use pqshake_catalogue::{AlgorithmInfo, Catalogue, Kind, StandardisationStatus};
use schemars::JsonSchema;
use serde::Serialize;

use super::configuration::{Configuration, Evidence, about};
use super::policy::{Role, Rule};

/// From the best to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Pass,
    Unknown,
    Fail,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Check {
    pub verdict: Verdict,
    pub reason: String,
    /// What measures the figure that is lacking.
    pub command: Option<String>,
    /// The architecture that the command must run on, which `reason` names too.
    #[serde(skip)]
    pub machine: Option<String>,
    /// Another configuration, with what this one lacks, has been measured in its place.
    #[serde(skip)]
    pub is_superseded: bool,
}

impl Verdict {
    pub fn name(self) -> &'static str {
        match self {
            Self::Pass => "pass",
            Self::Unknown => "unknown",
            Self::Fail => "fail",
        }
    }
}

impl Check {
    pub(super) fn of(passes: bool, reason: String) -> Self {
        Self { verdict: if passes { Verdict::Pass } else { Verdict::Fail }, ..Self::unknown(reason, None) }
    }

    pub(super) fn unknown(reason: impl Into<String>, command: Option<String>) -> Self {
        Self { verdict: Verdict::Unknown, reason: reason.into(), command, machine: None, is_superseded: false }
    }

    pub(super) fn sentence(&self) -> String {
        self.command
            .as_ref()
            .map_or(self.reason.clone(), |command| format!("{}; measure it with `{command}`", self.reason))
    }
}

pub(super) struct Judge<'a> {
    pub runs: &'a [Evidence<'a>],
    pub known: &'a [&'a Catalogue],
    pub own: &'a Configuration<'a>,
    /// The configurations with the same key exchange and leaf, its own among them.
    pub kin: &'a [&'a Configuration<'a>],
    pub rules: &'a [Rule],
}

impl Judge<'_> {
    pub fn checks(&self) -> Vec<Check> {
        let is_dead =
            |name: &&str| about(self.known, name).is_some_and(|about| about.standing >= StandardisationStatus::Retired);
        let never = |about: &AlgorithmInfo| {
            Check::of(false, format!("{} is {}, and is never recommended", about.name, about.standing.name()))
        };
        let mut checks: Vec<_> =
            self.own.names().filter(is_dead).filter_map(|name| about(self.known, name)).map(never).collect();
        checks.extend(self.works());
        let mut of_rules: Vec<_> = self.rules.iter().map(|rule| (rule, self.check(rule))).collect();
        // No measurement of a chain that lacks SCTs can make it pass, so only the command that adds them is given.
        let is_about_scts = |rule: &Rule| matches!(rule, Rule::MinScts(_));
        let is_remedied = |check: &Check| check.command.is_some() || check.is_superseded;
        if of_rules.iter().any(|(rule, check)| is_about_scts(rule) && is_remedied(check)) {
            of_rules.iter_mut().filter(|(rule, _)| !is_about_scts(rule)).for_each(|(_, check)| check.command = None);
        }
        checks.extend(of_rules.into_iter().map(|(_, check)| check));
        checks
    }

    fn check(&self, rule: &Rule) -> Check {
        let both = [Role::Kex, Role::Sig];
        match rule {
            Rule::MinLevel(least) => self.each(&both, |own| {
                Check::of(
                    own.level >= *least,
                    format!("{} has level {}, and {least} is the least", own.name, own.level),
                )
            }),
            Rule::StandardisationStatus(worst) => self.each(&both, |own| match own.standing {
                StandardisationStatus::Unknown => {
                    Check::unknown(format!("the standing of {} is not known", own.name), None)
                }
                standing if standing <= *worst => Check::of(true, format!("{} is {}", own.name, standing.name())),
                standing => Check::of(
                    false,
                    format!(
                        "{} has the status {}, and the policy asks for {}",
                        own.name,
                        standing.name(),
                        worst.name()
                    ),
                ),
            }),
            Rule::QuantumSafe(role) => self.of_kind(*role, "quantum-safe", |kind| kind != Kind::Classical, true),
            Rule::Hybrid(wanted) => self.of_kind(Role::Kex, "a hybrid", |kind| kind == Kind::Hybrid, *wanted),
            Rule::Among(role, names) => self.each(&[*role], |own| match names.contains(&own.name) {
                true => Check::of(true, format!("{} is allowed", own.name)),
                false => Check::of(false, format!("the policy allows only {}, not {}", names.join(" or "), own.name)),
            }),
            Rule::Ciphers(allowed) => match self.own.cell.map(|cell| cell.cipher) {
                Some(own) => Check::of(
                    allowed.contains(&own),
                    format!("{} is {}allowed", own.name(), if allowed.contains(&own) { "" } else { "not " }),
                ),
                None => Check::unknown("it was not measured in TLS", self.run("")),
            },
            Rule::BrowserSignatures => self.browser_signatures(),
            Rule::MinScts(needed) => self.scts(*needed),
            measured => self.measured(measured),
        }
    }

    /// An algorithm that has not been in TLS gets the partners that the policy asks for.
    pub fn run(&self, more: &str) -> Option<String> {
        let partner = |rule: &Rule| match rule {
            Rule::Among(Role::Kex, names) if self.own.kex.is_none() => Some(format!("--kex {} ", names[0])),
            Rule::Among(Role::Sig, names) if self.own.sigs.is_empty() => Some(format!("--sig {} ", names[0])),
            Rule::Ciphers(all) if self.own.cell.is_none() => Some(format!("--cipher {} ", all[0].spellings()[2])),
            _ => None,
        };
        self.own.command("run", &(self.rules.iter().filter_map(partner).collect::<String>() + more))
    }

    fn of_kind(&self, role: Role, words: &str, has: fn(Kind) -> bool, wanted: bool) -> Check {
        self.each(&[role], |own| match own.kind {
            Kind::Unknown => Check::unknown(format!("its provider does not say whether {} is {words}", own.name), None),
            kind => Check::of(
                has(kind) == wanted,
                format!("{} is {}{words}", own.name, if has(kind) { "" } else { "not " }),
            ),
        })
    }

    /// The worst among the algorithms in these roles.
    fn each(&self, roles: &[Role], check: impl Fn(&AlgorithmInfo) -> Check) -> Check {
        let names = roles.iter().flat_map(|&role| self.own.of_role(role));
        let checks = names.map(|name| {
            about(self.known, name).map_or(Check::unknown(format!("the algorithm {name} is not known"), None), &check)
        });
        let lacking = if roles == [Role::Kex] { "key exchange" } else { "signature" };
        let unpaired = || Check::unknown(format!("it was not measured with a {lacking}"), self.run(""));
        checks.rev().max_by_key(|check| check.verdict).unwrap_or_else(unpaired)
    }
}
