//! Whether a cell or a primitive could be measured.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::IntoStaticStr;

/// The outcome of measuring a cell or a primitive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Status {
    Ok,
    /// A library, a server or this machine cannot do what was asked for.
    Unsupported,
    Failed,
}

impl Status {
    /// The status's name in results.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// Why a cell or a primitive is not sampled any further.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct EndStatus {
    pub status: Status,
    pub reason: String,
}

impl EndStatus {
    /// The status of what cannot be done here.
    pub fn unsupported(reason: impl ToString) -> Self {
        Self { status: Status::Unsupported, reason: reason.to_string() }
    }

    /// The status of what should have worked, and did not.
    pub fn failed(reason: impl ToString) -> Self {
        Self { status: Status::Failed, reason: reason.to_string() }
    }
}
