//! The settings that wolfSSL connections share.

use std::ffi::{CString, c_int, c_long};
use std::net::IpAddr;
use std::sync::Arc;

use crate::error::{non_null, succeeded, zero};
use crate::{ChainPolicy, Error, ffi, io, library};

/// Takes a label of the `SSLKEYLOGFILE` format, the client's random value, and a secret.
pub type SecretLog = Arc<dyn Fn(&str, &[u8], &[u8]) + Send + Sync>;

/// The settings of a client or a server. It speaks TLS 1.3, and makes a fresh key exchange even when it resumes.
pub struct Context {
    pub(crate) raw: ffi::Object,
    pub(crate) is_server: bool,
    /// The groups that a client sends a key share for.
    pub(crate) key_shares: Vec<u16>,
    pub(crate) expected_host: Option<Host>,
    /// Receives each connection's secrets.
    pub secret_log: Option<SecretLog>,
    /// Lets a client decide, for each chain, whether wolfSSL validates it.
    pub chain_policy: Option<ChainPolicy>,
    /// Protocols for ALPN, with commas between.
    pub alpn: String,
}

/// What a server's certificate must be valid for.
pub(crate) enum Host {
    Name(CString),
    Address(CString),
}

// SAFETY: wolfSSL locks what connections change in a context, and the rest changes only through `&mut`.
unsafe impl Send for Context {}
// SAFETY: as above.
unsafe impl Sync for Context {}

fn c_string(text: &str) -> CString {
    CString::new(text).unwrap_or_default()
}

impl Context {
    /// Makes a context with wolfSSL's default algorithms, no identity and no roots.
    pub fn new(is_server: bool) -> Result<Self, Error> {
        library::init();
        // SAFETY: the new context takes over the method, and is ours.
        unsafe {
            let method = if is_server { ffi::wolfTLSv1_3_server_method() } else { ffi::wolfTLSv1_3_client_method() };
            let raw = non_null(ffi::wolfSSL_CTX_new(method))?;
            let context = Self {
                raw,
                is_server,
                key_shares: Vec::new(),
                expected_host: None,
                secret_log: None,
                chain_policy: None,
                alpn: String::new(),
            };
            ffi::wolfSSL_CTX_SetIORecv(raw, io::receive);
            ffi::wolfSSL_CTX_SetIOSend(raw, io::send);
            zero(ffi::wolfSSL_CTX_only_dhe_psk(raw)).map(|()| context)
        }
    }

    /// Sets the groups by code point, the preferred first. A client sends a key share for the first `key_shares`.
    pub fn set_groups(&mut self, groups: &[u16], key_shares: usize) -> Result<(), Error> {
        self.key_shares = groups.iter().copied().take(key_shares).collect();
        let groups: Vec<_> = groups.iter().copied().map(c_int::from).collect();
        // SAFETY: the list is as long as stated.
        succeeded(unsafe { ffi::wolfSSL_CTX_set_groups(self.raw, groups.as_ptr(), groups.len() as c_int) })
    }

    /// Sets the chain to present, as DER with the leaf first, and its key. This resets the signature schemes.
    pub fn set_identity(&mut self, chain: &[u8], key: &[u8]) -> Result<(), Error> {
        // SAFETY: both are as long as stated, and are copied.
        unsafe {
            let length = chain.len() as c_long;
            succeeded(ffi::wolfSSL_CTX_use_certificate_chain_buffer_format(
                self.raw,
                chain.as_ptr(),
                length,
                ffi::DER,
            ))?;
            succeeded(ffi::wolfSSL_CTX_use_PrivateKey_buffer(self.raw, key.as_ptr(), key.len() as c_long, ffi::DER))
        }
    }

    /// Trusts a root, which is DER. `any_date` takes one that has expired too.
    pub fn add_root(&mut self, root: &[u8], any_date: bool) -> Result<(), Error> {
        const ANY_DATE: u32 = 2;
        let (length, flags) = (root.len() as c_long, if any_date { ANY_DATE } else { 0 });
        // SAFETY: the certificate is as long as stated, and is copied.
        succeeded(unsafe {
            ffi::wolfSSL_CTX_load_verify_buffer_ex(self.raw, root.as_ptr(), length, ffi::DER, 0, flags)
        })
    }

    /// Requires the peer to present a chain under one of the roots. A lenient check ignores dates and purposes.
    pub fn require_peer_chain(&mut self, lenient: bool) {
        let callback = lenient.then_some(ffi::pqshake_ignore_dates_and_purposes as _);
        // SAFETY: the callback has the signature of a verify callback.
        unsafe { ffi::wolfSSL_CTX_set_verify(self.raw, ffi::VERIFY_PEER_WITH_CHAIN, callback) }
    }

    /// Refuses a peer's chain that has a smaller RSA key.
    pub fn set_min_rsa_bits(&mut self, bits: i16) -> Result<(), Error> {
        // SAFETY: it is a context.
        succeeded(unsafe { ffi::wolfSSL_CTX_SetMinRsaKey_Sz(self.raw, bits) })
    }

    /// Makes a client check that the server's certificate is valid for this host name or IP address.
    pub fn expect_host(&mut self, host: &str) {
        let kind = if host.parse::<IpAddr>().is_ok() { Host::Address } else { Host::Name };
        self.expected_host = Some(kind(c_string(host)));
    }

    /// Makes a client send this host name as SNI.
    pub fn set_sni(&mut self, name: &str) -> Result<(), Error> {
        // SAFETY: the name is at least as long as stated, and is copied.
        succeeded(unsafe { ffi::wolfSSL_CTX_UseSNI(self.raw, 0, name.as_ptr(), name.len() as u16) })
    }

    /// Sets the cipher suites, with colons between, and the code points of the signature schemes to offer.
    pub fn set_ciphers_and_schemes(&mut self, ciphers: &str, schemes: &[u16]) -> Result<(), Error> {
        let schemes: Vec<_> = schemes.iter().flat_map(|scheme| scheme.to_be_bytes()).collect();
        // SAFETY: both live through the calls, and the list is at least as long as stated.
        unsafe {
            succeeded(ffi::wolfSSL_CTX_set_cipher_list(self.raw, c_string(ciphers).as_ptr()))?;
            succeeded(ffi::pqshake_set_schemes(self.raw, schemes.as_ptr(), schemes.len() as u16))
        }
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: it is ours, and each connection holds a reference of its own.
        unsafe { ffi::wolfSSL_CTX_free(self.raw) }
    }
}
