//! One operation of one algorithm, timed outside TLS.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{EndStatus, Implementation};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Primitive {
    /// Its standard name. The plan describes it.
    pub algorithm: String,
    pub stack: String,
    /// The value of `--impl`.
    #[serde(rename = "impl")]
    pub implementation: Option<String>,
    pub operation: Operation,
    /// Present in a test for timing leaks.
    pub contrast: Option<Contrast>,
    /// Sampling ends here, or at the budget.
    pub samples: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Operation {
    Keygen,
    Encapsulate,
    Decapsulate,
    Sign,
    Verify,
}

impl Operation {
    pub const OF_A_KEM: [Self; 3] = [Self::Keygen, Self::Encapsulate, Self::Decapsulate];
    pub const OF_A_SIGNATURE: [Self; 3] = [Self::Keygen, Self::Sign, Self::Verify];

    pub fn name(self) -> &'static str {
        match self {
            Self::Keygen => "keygen",
            Self::Encapsulate => "encapsulate",
            Self::Decapsulate => "decapsulate",
            Self::Sign => "sign",
            Self::Verify => "verify",
        }
    }
}

/// What one fixed, valid input is compared with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Contrast {
    /// Fresh ciphertexts or messages.
    Random,
    /// Fresh ciphertexts, each with one bit turned.
    Invalid,
}

/// What the untimed first calls showed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PrimitiveTrial {
    pub implementation: Implementation,
    pub sizes: Sizes,
    /// What counted the cycles, if anything did.
    pub cycle_counter: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Sizes {
    pub public_key_bytes: u64,
    pub private_key_bytes: Option<u64>,
    pub ciphertext_bytes: Option<u64>,
    pub secret_bytes: Option<u64>,
    /// Where the length varies, the commonest.
    pub signature_bytes: Option<u64>,
}

/// The calls of one primitive in one round.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Calls {
    pub primitive: usize,
    pub round: u32,
    /// The run's time so far, summed over resumptions.
    pub elapsed_ms: u64,
    #[serde(flatten)]
    pub timings: Timings,
}

/// One entry for each call, in every list that is not empty.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Timings {
    pub ns: Vec<u64>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub cycles: Vec<u64>,
    /// Whether the call had the fixed input.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub fixed: Vec<bool>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct PrimitiveData {
    pub trial: Option<Box<PrimitiveTrial>>,
    pub ending: Option<EndStatus>,
    pub rounds: Vec<Calls>,
}

impl PrimitiveData {
    pub fn calls(&self) -> u64 {
        self.rounds.iter().map(|round| round.timings.ns.len() as u64).sum()
    }
}
