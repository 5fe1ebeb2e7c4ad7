//! The settings that connections share.

use std::ffi::{CString, c_int, c_long};
use std::net::IpAddr;
use std::sync::Arc;

use crate::error::{present, succeeded, zero};
use crate::{Error, connection, ffi};

/// Takes a label of the `SSLKEYLOGFILE` format, the client's random value, and a secret.
pub type SecretLog = Arc<dyn Fn(&str, &[u8], &[u8]) + Send + Sync>;

/// It speaks TLS 1.3, and always makes a fresh key exchange.
pub struct Context {
    pub(crate) raw: ffi::Object,
    /// The groups that a client sends a share for.
    pub(crate) shares: Vec<u16>,
    /// With whether it is an address.
    pub(crate) host: Option<(CString, bool)>,
    pub secret_log: Option<SecretLog>,
    /// Protocols for ALPN, with commas between.
    pub alpn: String,
}

// SAFETY: wolfSSL locks what connections change in a context, and the rest changes only through `&mut`.
unsafe impl Send for Context {}
// SAFETY: as above.
unsafe impl Sync for Context {}

fn c_string(text: &str) -> CString {
    CString::new(text).unwrap_or_default()
}

impl Context {
    pub fn new(is_server: bool) -> Result<Self, Error> {
        crate::start();
        // SAFETY: the new context takes over the method, and is ours.
        unsafe {
            let method = if is_server { ffi::wolfTLSv1_3_server_method() } else { ffi::wolfTLSv1_3_client_method() };
            let raw = present(ffi::wolfSSL_CTX_new(method))?;
            let context = Self { raw, shares: Vec::new(), host: None, secret_log: None, alpn: String::new() };
            ffi::wolfSSL_CTX_SetIORecv(raw, connection::receive);
            ffi::wolfSSL_CTX_SetIOSend(raw, connection::send);
            zero(ffi::wolfSSL_CTX_only_dhe_psk(raw)).map(|()| context)
        }
    }

    /// A client sends a share for the first `shares` of them.
    pub fn set_groups(&mut self, groups: &[u16], shares: usize) -> Result<(), Error> {
        self.shares = groups.iter().copied().take(shares).collect();
        let groups: Vec<_> = groups.iter().copied().map(c_int::from).collect();
        // SAFETY: the list is as long as stated.
        succeeded(unsafe { ffi::wolfSSL_CTX_set_groups(self.raw, groups.as_ptr(), groups.len() as c_int) })
    }

    /// The chain is DER, the leaf first. Call this before [`Self::set_suite`], whose schemes it would reset.
    pub fn present(&mut self, chain: &[u8], key: &[u8]) -> Result<(), Error> {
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

    /// The peer must present a chain under `anchor`. A lenient check overlooks dates and purposes.
    pub fn demand(&mut self, anchor: &[u8], lenient: bool) -> Result<(), Error> {
        const ANY_DATE: u32 = 2;
        let flags = if lenient { ANY_DATE } else { 0 };
        // SAFETY: the certificate is as long as stated, and is copied.
        unsafe {
            let length = anchor.len() as c_long;
            succeeded(ffi::wolfSSL_CTX_load_verify_buffer_ex(self.raw, anchor.as_ptr(), length, ffi::DER, 0, flags))?;
            ffi::wolfSSL_CTX_set_verify(
                self.raw,
                ffi::VERIFY_PEER_WITH_CHAIN,
                lenient.then_some(ffi::pqshake_overlook),
            );
        }
        Ok(())
    }

    /// A client checks this name or address, and asks for it if it is a name.
    pub fn set_host(&mut self, host: &str) -> Result<(), Error> {
        let is_address = host.parse::<IpAddr>().is_ok();
        self.host = Some((c_string(host), is_address));
        match is_address {
            true => Ok(()),
            // SAFETY: the name is at least as long as stated, and is copied.
            false => succeeded(unsafe { ffi::wolfSSL_CTX_UseSNI(self.raw, 0, host.as_ptr(), host.len() as u16) }),
        }
    }

    /// The one cipher suite, and the code points of the signature schemes.
    pub fn set_suite(&mut self, cipher: &str, schemes: &[u16]) -> Result<(), Error> {
        let schemes: Vec<_> = schemes.iter().flat_map(|scheme| scheme.to_be_bytes()).collect();
        // SAFETY: both live through the calls, and the list is at least as long as stated.
        unsafe {
            succeeded(ffi::wolfSSL_CTX_set_cipher_list(self.raw, c_string(cipher).as_ptr()))?;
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
