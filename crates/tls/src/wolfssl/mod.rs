//! The adapter for wolfSSL. It runs its own algorithms and borrows none.

mod endpoint;
mod wolfcrypt;

use pqshake_catalogue::{AlgorithmInfo, Kex, Sig};
use pqshake_crypto::{Built, Code, Kem, Signature};
use pqshake_wolf as wolf;

use crate::{Build, Config, Context, Error, Stack};

pub(crate) struct WolfSsl;

impl Stack for WolfSsl {
    fn name(&self) -> &'static str {
        "wolfssl"
    }

    fn build(&self) -> Build {
        let options = if wolf::IS_OPTIMIZED { "TLS 1.3 alone, Intel and SP assembly" } else { "TLS 1.3 alone, C" };
        Build { version: version(), vendored: true, options: options.into(), cpu_settings: String::new() }
    }

    fn kem(&self, kex: &Kex, _: Option<&str>) -> Result<Built<dyn Kem>, Error> {
        let built = wolfcrypt::kem(kex).or_else(|| pqshake_crypto::hybrid_kem(kex, &wolfcrypt::kem));
        built.ok_or_else(|| missing(&kex.about))
    }

    fn signature(&self, sig: &Sig, _: Option<&str>) -> Result<Built<dyn Signature>, Error> {
        wolfcrypt::signature(sig).ok_or_else(|| missing(&sig.about))
    }

    fn configure(&self, config: &Config) -> Result<Box<dyn Context>, Error> {
        Ok(Box::new(endpoint::WolfContext::new(config)?))
    }
}

fn version() -> String {
    format!("wolfSSL {}", wolf::version())
}

fn missing(about: &AlgorithmInfo) -> Error {
    Error::Unsupported(format!("{} has no {}", version(), about.name))
}

fn code(algorithm: &AlgorithmInfo) -> Code {
    let optimized = wolf::IS_OPTIMIZED && !["X448", "Ed448"].contains(&algorithm.name.as_str());
    let slow = (!wolf::IS_OPTIMIZED).then(|| "pqshake builds wolfSSL with its assembly only on x86-64".into());
    Code { name: version(), optimized: Some(optimized), slow, borrowed: false }
}
