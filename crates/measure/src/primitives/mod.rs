//! Times single operations, outside TLS.

mod clock;
mod leak;
mod plan;
mod rig;

use std::collections::HashMap;
use std::time::Duration;

use pqshake_catalogue::{Algorithm, Catalogue};
use pqshake_crypto::Code;
use pqshake_results::{EndStatus, Primitive, PrimitiveTrial, Timings};
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

pub use plan::plan;

use rig::Rig;

/// The operations of one algorithm, stack and implementation share their keys.
type Shared = (String, String, Option<String>);

fn shared(primitive: &Primitive) -> Shared {
    (primitive.algorithm.clone(), primitive.stack.clone(), primitive.implementation.clone())
}

/// The primitives that a worker has prepared.
pub(crate) struct Rigs {
    rigs: HashMap<Shared, (Rig, Code)>,
    random: ChaCha8Rng,
}

impl Rigs {
    pub fn new(seed: u64) -> Self {
        Self { rigs: HashMap::new(), random: ChaCha8Rng::seed_from_u64(seed) }
    }

    pub fn prepare(&mut self, primitive: &Primitive, algorithms: &Catalogue) -> Result<Box<PrimitiveTrial>, EndStatus> {
        let algorithm = algorithms.algorithm_named(&primitive.algorithm).expect("the plan describes it");
        let key = shared(primitive);
        if !self.rigs.contains_key(&key) {
            let stack = pqshake_tls::stack(&primitive.stack).map_err(EndStatus::unsupported)?;
            let implementation = primitive.implementation.as_deref();
            let (rig, code) = match algorithm {
                Algorithm::Kex(kex) => stack.kem(kex, implementation).map(|built| (Rig::kem(built.scheme), built.code)),
                Algorithm::Sig(sig) => {
                    stack.signature(sig, implementation).map(|built| (Rig::signature(built.scheme), built.code))
                }
            }
            .map_err(EndStatus::unsupported)?;
            let rig = rig.map_err(|error| EndStatus::unsupported(format!("{} cannot run it: {error}", code.name)))?;
            self.rigs.insert(key.clone(), (rig, code));
        }
        let (rig, code) = &self.rigs[&key];
        let mut sizes = rig.sizes();
        sizes.private_key_bytes = sizes.private_key_bytes.or(algorithm.about().private_key_bytes.map(u64::from));
        if let Algorithm::Sig(sig) = algorithm
            && sig.length_varies
        {
            sizes.signature_bytes = Some(sig.signature_bytes.into());
        }
        let implementation = crate::trial::implementation(algorithm.about(), code.clone());
        Ok(Box::new(PrimitiveTrial { implementation, sizes, cycle_counter: clock::COUNTER.map(String::from) }))
    }

    /// Makes at most `most` calls, for about the time of `slice`.
    pub fn call(&mut self, primitive: &Primitive, most: u64, slice: Duration) -> Result<Timings, EndStatus> {
        let (rig, _) = self.rigs.get_mut(&shared(primitive)).expect("it was prepared");
        match primitive.contrast {
            None => rig.repeat(primitive.operation, most, slice, &mut self.random),
            Some(contrast) => leak::contrast(rig, contrast, most, slice, &mut self.random),
        }
        .map_err(|error| EndStatus::failed(format!("{}: {error}", primitive.operation.name())))
    }
}
