//! One wolfSSL connection. It owns no stream: each call is given one.

use std::ffi::{c_int, c_void};
use std::slice;

use crate::context::Host;
use crate::error::{non_null, succeeded};
use crate::hooks::Hooks;
use crate::io::IoState;
use crate::{Context, Error, SecretLog, Stream, ffi};

/// The labels of the `SSLKEYLOGFILE` format, indexed by wolfSSL's `Tls13Secret`.
const SECRET_LABELS: [&str; 7] = [
    "CLIENT_EARLY_TRAFFIC_SECRET",
    "CLIENT_HANDSHAKE_TRAFFIC_SECRET",
    "SERVER_HANDSHAKE_TRAFFIC_SECRET",
    "CLIENT_TRAFFIC_SECRET_0",
    "SERVER_TRAFFIC_SECRET_0",
    "EARLY_EXPORTER_SECRET",
    "EXPORTER_SECRET",
];

/// One end of a TLS 1.3 connection.
pub struct Connection {
    raw: ffi::Object,
    /// wolfSSL holds pointers to the log and the hooks, so both are boxed.
    secret_log: Option<Box<SecretLog>>,
    hooks: Option<Box<Hooks>>,
    ticket_taken: bool,
}

/// A ticket, with the secret that goes with it.
pub struct Session(ffi::Object);

// SAFETY: its count of references is locked, and its connection no longer changes it.
unsafe impl Send for Session {}

impl Session {
    /// The most 0-RTT data that the ticket allows, in bytes.
    pub fn max_early_data(&self) -> u32 {
        // SAFETY: it only reads the session.
        unsafe { ffi::pqshake_max_early_data(self.0) }
    }
}

impl Connection {
    /// Makes a connection, which offers to resume `session`. A client generates its key shares here.
    pub fn new(context: &Context, session: Option<&Session>) -> Result<Self, Error> {
        // SAFETY: the connection is ours, copies the host and the session, and does not outlive the log or the hooks.
        unsafe {
            let raw = non_null(ffi::wolfSSL_new(context.raw))?;
            let connection = Self {
                raw,
                secret_log: context.secret_log.clone().map(Box::new),
                hooks: context.chain_policy.clone().map(Hooks::new),
                ticket_taken: false,
            };
            if let Some(log) = &connection.secret_log {
                succeeded(ffi::wolfSSL_set_tls13_secret_cb(raw, log_secret, (&raw const **log).cast_mut().cast()))?;
            }
            if let Some(hooks) = &connection.hooks {
                ffi::wolfSSL_SetCertCbCtx(raw, (&raw const **hooks).cast_mut().cast());
            }
            match &context.expected_host {
                Some(Host::Address(address)) => succeeded(ffi::wolfSSL_check_ip_address(raw, address.as_ptr()))?,
                Some(Host::Name(name)) => succeeded(ffi::wolfSSL_check_domain_name(raw, name.as_ptr()))?,
                None => {}
            }
            if !context.alpn.is_empty() {
                const FAIL_ON_MISMATCH: u8 = 4;
                let (list, length) = (context.alpn.as_ptr(), context.alpn.len() as u32);
                succeeded(ffi::wolfSSL_UseALPN(raw, list, length, FAIL_ON_MISMATCH))?;
            }
            if let Some(session) = session {
                succeeded(ffi::wolfSSL_set_session(raw, session.0))?;
            }
            if !context.is_server && context.key_shares.is_empty() {
                succeeded(ffi::wolfSSL_NoKeyShares(raw))?;
            }
            for &group in &context.key_shares {
                succeeded(ffi::wolfSSL_UseKeyShare(raw, group))?;
            }
            Ok(connection)
        }
    }

    fn call(&mut self, stream: &mut dyn Stream, call: impl FnOnce(ffi::Object) -> c_int) -> Result<usize, Error> {
        let mut state = IoState { stream, error: None };
        // SAFETY: wolfSSL uses the state only during a call, and each call begins with a new one.
        unsafe {
            ffi::wolfSSL_SetIOReadCtx(self.raw, (&raw mut state).cast());
            ffi::wolfSSL_SetIOWriteCtx(self.raw, (&raw mut state).cast());
            let status = call(self.raw);
            if status > 0 {
                return Ok(status as usize);
            }
            const WANTS_READ_OR_WRITE: [c_int; 2] = [2, 3];
            const SOCKET_ERROR: c_int = -308;
            let code = ffi::wolfSSL_get_error(self.raw, status);
            let stream_error = state.error.filter(|_| code == SOCKET_ERROR || WANTS_READ_OR_WRITE.contains(&code));
            Err(stream_error.unwrap_or_else(|| Error::of_connection(code, ffi::pqshake_refused_chain(self.raw) != 0)))
        }
    }

    /// Advances the handshake. `Ok` means that it is complete.
    pub fn handshake(&mut self, stream: &mut dyn Stream) -> Result<(), Error> {
        // SAFETY: it is a connection.
        self.call(stream, |raw| unsafe { ffi::wolfSSL_negotiate(raw) }).map(drop)
    }

    /// Reads application data, and takes in any ticket before it.
    pub fn read(&mut self, stream: &mut dyn Stream, buffer: &mut [u8]) -> Result<usize, Error> {
        // SAFETY: the buffer has at least the capacity stated.
        self.call(stream, |raw| unsafe { ffi::wolfSSL_read(raw, buffer.as_mut_ptr(), capped(buffer)) })
    }

    /// Writes application data, and returns how much.
    pub fn write(&mut self, stream: &mut dyn Stream, bytes: &[u8]) -> Result<usize, Error> {
        // SAFETY: there are at least as many bytes as stated.
        self.call(stream, |raw| unsafe { ffi::wolfSSL_write(raw, bytes.as_ptr(), capped(bytes)) })
    }

    /// Writes 0-RTT data as a client, after the ClientHello if that is unsent, and returns how much.
    pub fn write_early(&mut self, stream: &mut dyn Stream, bytes: &[u8]) -> Result<usize, Error> {
        let mut written = 0;
        self.call(stream, |raw| {
            // SAFETY: there are at least as many bytes as stated.
            let status = unsafe { ffi::wolfSSL_write_early_data(raw, bytes.as_ptr(), capped(bytes), &mut written) };
            // This call succeeds with 0 too.
            if status == 0 { 1 } else { status }
        })?;
        Ok(written as usize)
    }

    /// Whether the server accepted 0-RTT.
    pub fn accepted_early_data(&self) -> bool {
        const ACCEPTED: c_int = 2;
        // SAFETY: it only reads the connection.
        unsafe { ffi::wolfSSL_get_early_data_status(self.raw) == ACCEPTED }
    }

    /// The protocol that ALPN chose.
    pub fn alpn(&self) -> Option<&[u8]> {
        let (mut name, mut length) = (std::ptr::null(), 0);
        // SAFETY: on success the name is as long as stated, and lives as long as the connection.
        unsafe {
            succeeded(ffi::wolfSSL_ALPN_GetProtocol(self.raw, &mut name, &mut length)).ok()?;
            Some(slice::from_raw_parts(name, length.into()))
        }
    }

    /// Sends close_notify.
    pub fn shut_down(&mut self, stream: &mut dyn Stream) -> Result<(), Error> {
        // SAFETY: it is a connection.
        self.call(stream, |raw| unsafe { ffi::wolfSSL_shutdown(raw) }).map(drop)
    }

    /// The code points of the group, of the cipher suite, and of the scheme that the peer signed with.
    pub fn code_points(&self) -> [Option<u16>; 3] {
        // SAFETY: these only read the connection.
        let all = unsafe {
            let suite = ffi::wolfSSL_get_current_cipher_suite(self.raw) as u16;
            [ffi::pqshake_group(self.raw), suite, ffi::pqshake_peer_scheme(self.raw)]
        };
        all.map(|code_point| (code_point != 0).then_some(code_point))
    }

    /// Whether the handshake resumed a session.
    pub fn resumed(&self) -> bool {
        // SAFETY: it only reads the connection.
        unsafe { ffi::wolfSSL_session_reused(self.raw) == 1 }
    }

    /// Whether the server has sent a CertificateRequest.
    pub fn has_certificate_request(&self) -> bool {
        // SAFETY: it only reads the connection.
        unsafe { ffi::pqshake_has_certificate_request(self.raw) != 0 }
    }

    /// The signature schemes of the CertificateRequest. Only a client with a certificate and a
    /// [`ChainPolicy`](crate::ChainPolicy) keeps them.
    pub fn requested_schemes(&self) -> Option<&[u16]> {
        Some(self.hooks.as_ref()?.requested_schemes.get()?)
    }

    /// The body of the server's Certificate message. Only a client with a [`ChainPolicy`](crate::ChainPolicy) keeps it.
    pub fn certificate_message(&self) -> Option<&[u8]> {
        Some(self.hooks.as_ref()?.certificate_message.get()?)
    }

    /// The description of the last alert that the peer sent.
    pub fn received_alert(&self) -> Option<u8> {
        // SAFETY: it only reads the connection.
        unsafe { ffi::pqshake_received_alert(self.raw) }.try_into().ok()
    }

    /// Takes the session of the first ticket that arrived on this connection.
    pub fn take_session(&mut self) -> Option<Session> {
        // SAFETY: it is a connection, and the new reference is ours.
        unsafe {
            if self.ticket_taken || ffi::pqshake_has_new_ticket(self.raw) == 0 {
                return None;
            }
            self.ticket_taken = true;
            non_null(ffi::wolfSSL_get1_session(self.raw)).ok().map(Session)
        }
    }
}

/// The length of a buffer, or as much of it as one call can take.
fn capped(bytes: &[u8]) -> c_int {
    bytes.len().try_into().unwrap_or(c_int::MAX)
}

impl Drop for Connection {
    fn drop(&mut self) {
        // SAFETY: it is ours.
        unsafe { ffi::wolfSSL_free(self.raw) }
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        // SAFETY: the reference is ours.
        unsafe { ffi::wolfSSL_SESSION_free(self.0) }
    }
}

unsafe extern "C" fn log_secret(
    raw: ffi::Object,
    id: c_int,
    secret: *const u8,
    length: c_int,
    log: *mut c_void,
) -> c_int {
    let mut random = [0; 32];
    // SAFETY: the argument is the connection's log, and both buffers are as long as stated.
    let (log, secret) = unsafe {
        ffi::wolfSSL_get_client_random(raw, random.as_mut_ptr(), random.len());
        (&*log.cast::<SecretLog>(), slice::from_raw_parts(secret, length as usize))
    };
    if let Some(label) = SECRET_LABELS.get(id as usize) {
        log(label, &random, secret);
    }
    0
}
