//! A study: steps that make one report.

use std::path::Path;

use pqshake_catalogue::choose;
use pqshake_tls::text_file;

use super::{Command, InputError, KEYS, Layer, Section, Value};

/// Name and text.
pub const BUILT_IN_STUDIES: &[(&str, &str)] = &[
    ("ladder", include_str!("../../studies/ladder.toml")),
    ("quantum-safe-web", include_str!("../../studies/quantum-safe-web.toml")),
    ("kem-suitability", include_str!("../../studies/kem-suitability.toml")),
    ("frodo-apache", include_str!("../../studies/frodo-apache.toml")),
    ("nginx-wan", include_str!("../../studies/nginx-wan.toml")),
    ("wolfssl", include_str!("../../studies/wolfssl.toml")),
];

#[derive(Clone, Debug, Default)]
pub struct Study {
    pub title: Option<String>,
    /// The top-level keys, which steps and cells inherit.
    pub settings: Layer,
    /// What `--full` puts in their place.
    pub full: Option<Layer>,
    pub networks: Vec<(Value, Layer)>,
    /// A study without `[[step]]` has one step with no name.
    pub steps: Vec<Step>,
}

#[derive(Clone, Debug, Default)]
pub struct Step {
    pub name: Option<String>,
    pub command: Command,
    /// What an `advise` step judges by.
    pub policy: Option<Value>,
    pub settings: Layer,
    pub full: Option<Layer>,
    /// Its `[[cell]]` tables. If there are none, its own settings describe its cells.
    pub cells: Vec<Layer>,
}

impl Study {
    /// Opens a file, or else the built-in study of that name.
    pub fn open(name: &Path) -> Result<Self, InputError> {
        let is_bare_name = name.components().count() == 1 && name.extension().is_none();
        if is_bare_name && !name.is_file() {
            let built_in = choose("study", &name.to_string_lossy(), BUILT_IN_STUDIES.iter().copied());
            return Self::parse(
                built_in.map_err(|error| InputError(format!("{error} A study can also be a TOML file.")))?,
                name,
            );
        }
        Self::parse(&text_file::decode(&text_file::read(name).map_err(InputError::of)?), name)
    }

    pub fn ladder() -> Self {
        let (name, text) = BUILT_IN_STUDIES[0];
        Self::parse(text, Path::new(name)).expect("the built-in study is valid")
    }

    /// Whether each step is stored as a run of its own.
    pub fn has_parts(&self) -> bool {
        let holds_for_a_run =
            |step: &Step| KEYS.iter().any(|key| key.section == Section::Run && step.settings.has(key.name));
        self.steps.iter().any(|step| step.command != Command::Run || holds_for_a_run(step))
    }

    /// With its `[full]` tables in force, and without its budgets.
    pub fn in_full(mut self) -> Result<Self, InputError> {
        if self.full.is_none() && self.steps.iter().all(|step| step.full.is_none()) {
            return Err(InputError::of("--full: the study has no [full] or [step.full] table; leave the flag out"));
        }
        let steps = self.steps.iter_mut().map(|step| (&mut step.settings, &mut step.full));
        for (settings, full) in steps.chain([(&mut self.settings, &mut self.full)]) {
            settings.remove("budget");
            *settings = settings.under(&full.take().unwrap_or_default());
        }
        Ok(self)
    }
}
