//! A client's view of the server's Certificate and CertificateRequest, before wolfSSL acts on them.
//!
//! `c/tls13.c` and `c/internals.c` call these hooks.

use std::cell::OnceCell;
use std::slice;
use std::sync::Arc;

/// What wolfSSL is to do with a server's chain. It checks the handshake's own signature in any case.
#[repr(C)]
pub enum ChainCheck {
    /// Validate the chain and the host name.
    Validate,
    /// Accept the chain unchecked.
    Accept,
    /// Refuse the chain, as one for another host.
    WrongName,
}

/// Decides how to check a chain, given the body of its Certificate message.
pub type ChainPolicy = Arc<dyn Fn(&[u8]) -> ChainCheck + Send + Sync>;

/// One connection's hooks, and what they saw. C knows the first two fields as `struct hooks`.
#[repr(C)]
pub(crate) struct Hooks {
    on_certificate: unsafe extern "C" fn(&Hooks, *const u8, u32) -> ChainCheck,
    on_requested_schemes: unsafe extern "C" fn(&Hooks, *const u8, u32),
    policy: ChainPolicy,
    pub certificate_message: OnceCell<Vec<u8>>,
    pub requested_schemes: OnceCell<Vec<u16>>,
}

impl Hooks {
    pub fn new(policy: ChainPolicy) -> Box<Self> {
        let (certificate_message, requested_schemes) = Default::default();
        Box::new(Self { on_certificate, on_requested_schemes, policy, certificate_message, requested_schemes })
    }
}

unsafe extern "C" fn on_certificate(hooks: &Hooks, message: *const u8, length: u32) -> ChainCheck {
    // SAFETY: wolfSSL has the whole message in its buffer.
    let message = unsafe { slice::from_raw_parts(message, length as usize) };
    hooks.certificate_message.get_or_init(|| message.into());
    (hooks.policy)(message)
}

unsafe extern "C" fn on_requested_schemes(hooks: &Hooks, schemes: *const u8, length: u32) {
    // SAFETY: the list is as long as stated.
    let (schemes, _) = unsafe { slice::from_raw_parts(schemes, length as usize) }.as_chunks();
    hooks.requested_schemes.get_or_init(|| schemes.iter().copied().map(u16::from_be_bytes).collect());
}
