//! Tells libssl which groups and signature schemes there are.

use std::ffi::{CStr, c_char, c_int, c_void};

use super::{Provider, c_string};
use crate::abi::{Callback, Param};
use crate::constants::TLS1_3_VERSION;

const NO_LIMIT: &i32 = &0;
const NEVER: &i32 = &-1;

pub(super) unsafe extern "C" fn list(
    provider: &Provider,
    capability: *const c_char,
    callback: Callback,
    argument: *mut c_void,
) -> c_int {
    // SAFETY: it is a string.
    let capability = unsafe { CStr::from_ptr(capability) };
    let tell = |provided: &crate::ProvidedAlgorithm| {
        let (name, code_point) = (&provided.name, i32::from(provided.about().code_point));
        let (bits, oid) = (provided.about().security_bits() as i32, provided.sig().map(|sig| c_string(&sig.oid)));
        let mut params = match (&oid, capability.to_bytes()) {
            (None, b"TLS-GROUP") => vec![
                Param::text(c"tls-group-name", name),
                Param::text(c"tls-group-name-internal", name),
                Param::text(c"tls-group-alg", name),
                Param::number(c"tls-group-id", &code_point),
                Param::number(c"tls-group-sec-bits", &bits),
                Param::number(c"tls-group-is-kem", &1),
            ],
            (Some(oid), b"TLS-SIGALG") => vec![
                Param::text(c"tls-sigalg-iana-name", name),
                Param::text(c"tls-sigalg-name", name),
                Param::text(c"tls-sigalg-oid", oid),
                Param::number(c"tls-sigalg-code-point", &code_point),
                Param::number(c"tls-sigalg-sec-bits", &bits),
            ],
            _ => return true,
        };
        params.extend([
            Param::number(c"tls-min-tls", &TLS1_3_VERSION),
            Param::number(c"tls-max-tls", NO_LIMIT),
            Param::number(c"tls-min-dtls", NEVER),
            Param::number(c"tls-max-dtls", NEVER),
            Param::END,
        ]);
        // SAFETY: the list lives through the call, and the argument is the caller's own.
        unsafe { callback(params.as_ptr(), argument) == 1 }
    };
    provider.algorithms.iter().all(tell).into()
}
