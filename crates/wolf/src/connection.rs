//! One connection, over a stream that is lent for each call.

use std::ffi::{c_int, c_void};
use std::io::{self, Read, Write};
use std::slice;

use crate::error::{present, succeeded};
use crate::{Context, Error, SecretLog, ffi};

/// By the numbers of wolfSSL's `Tls13Secret`.
const SECRET_LABELS: [&str; 7] = [
    "CLIENT_EARLY_TRAFFIC_SECRET",
    "CLIENT_HANDSHAKE_TRAFFIC_SECRET",
    "SERVER_HANDSHAKE_TRAFFIC_SECRET",
    "CLIENT_TRAFFIC_SECRET_0",
    "SERVER_TRAFFIC_SECRET_0",
    "EARLY_EXPORTER_SECRET",
    "EXPORTER_SECRET",
];

pub trait Stream: Read + Write {}

impl<T: Read + Write> Stream for T {}

pub struct Connection {
    raw: ffi::Object,
    /// wolfSSL points at it.
    secret_log: Option<Box<SecretLog>>,
    ticket_taken: bool,
}

/// A ticket, with the secret that goes with it.
pub struct Session(ffi::Object);

// SAFETY: its count of references is locked, and its connection no longer changes it.
unsafe impl Send for Session {}

/// What the callbacks get during one call.
struct Loan<'a> {
    stream: &'a mut dyn Stream,
    error: Option<Error>,
}

impl Connection {
    /// A client makes its key shares here.
    pub fn new(context: &Context, session: Option<&Session>) -> Result<Self, Error> {
        // SAFETY: the connection is ours, copies the host and the session, and does not outlive the log.
        unsafe {
            let raw = present(ffi::wolfSSL_new(context.raw))?;
            let connection = Self { raw, secret_log: context.secret_log.clone().map(Box::new), ticket_taken: false };
            if let Some(log) = &connection.secret_log {
                succeeded(ffi::wolfSSL_set_tls13_secret_cb(raw, log_secret, (&raw const **log).cast_mut().cast()))?;
            }
            match &context.host {
                Some((address, true)) => succeeded(ffi::wolfSSL_check_ip_address(raw, address.as_ptr()))?,
                Some((name, false)) => succeeded(ffi::wolfSSL_check_domain_name(raw, name.as_ptr()))?,
                None => {}
            }
            if !context.alpn.is_empty() {
                const FAIL_ON_MISMATCH: u8 = 4;
                let (list, length) = (context.alpn.as_ptr(), context.alpn.len() as u32);
                succeeded(ffi::wolfSSL_UseALPN(raw, list, length, FAIL_ON_MISMATCH))?;
            }
            session.into_iter().try_for_each(|session| succeeded(ffi::wolfSSL_set_session(raw, session.0)))?;
            context.shares.iter().try_for_each(|&group| succeeded(ffi::wolfSSL_UseKeyShare(raw, group)))?;
            Ok(connection)
        }
    }

    fn call(&mut self, stream: &mut dyn Stream, call: impl FnOnce(ffi::Object) -> c_int) -> Result<usize, Error> {
        let mut loan = Loan { stream, error: None };
        // SAFETY: wolfSSL uses the loan only during a call, and each call begins with a new one.
        unsafe {
            ffi::wolfSSL_SetIOReadCtx(self.raw, (&raw mut loan).cast());
            ffi::wolfSSL_SetIOWriteCtx(self.raw, (&raw mut loan).cast());
            let status = call(self.raw);
            if status > 0 {
                return Ok(status as usize);
            }
            const WANTS_READ_OR_WRITE: [c_int; 2] = [2, 3];
            const SOCKET_ERROR: c_int = -308;
            let code = ffi::wolfSSL_get_error(self.raw, status);
            let of_stream = loan.error.filter(|_| code == SOCKET_ERROR || WANTS_READ_OR_WRITE.contains(&code));
            Err(of_stream.unwrap_or_else(|| Error::of_connection(code, ffi::pqshake_refused_chain(self.raw) != 0)))
        }
    }

    pub fn handshake(&mut self, stream: &mut dyn Stream) -> Result<(), Error> {
        // SAFETY: it is a connection.
        self.call(stream, |raw| unsafe { ffi::wolfSSL_negotiate(raw) }).map(drop)
    }

    pub fn read(&mut self, stream: &mut dyn Stream, buffer: &mut [u8]) -> Result<usize, Error> {
        // SAFETY: the buffer has at least the room stated.
        self.call(stream, |raw| unsafe { ffi::wolfSSL_read(raw, buffer.as_mut_ptr(), capped(buffer)) })
    }

    pub fn write(&mut self, stream: &mut dyn Stream, bytes: &[u8]) -> Result<usize, Error> {
        // SAFETY: there are at least as many bytes as stated.
        self.call(stream, |raw| unsafe { ffi::wolfSSL_write(raw, bytes.as_ptr(), capped(bytes)) })
    }

    /// For a client.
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

    pub fn accepted_early_data(&self) -> bool {
        const ACCEPTED: c_int = 2;
        // SAFETY: it only reads the connection.
        unsafe { ffi::wolfSSL_get_early_data_status(self.raw) == ACCEPTED }
    }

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

    pub fn resumed(&self) -> bool {
        // SAFETY: it only reads the connection.
        unsafe { ffi::wolfSSL_session_reused(self.raw) == 1 }
    }

    pub fn take_session(&mut self) -> Option<Session> {
        // SAFETY: it is a connection, and the new reference is ours.
        unsafe {
            (!self.ticket_taken && ffi::pqshake_has_new_ticket(self.raw) != 0).then_some(())?;
            self.ticket_taken = true;
            present(ffi::wolfSSL_get1_session(self.raw)).ok().map(Session)
        }
    }
}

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

impl Loan<'_> {
    fn status(&mut self, moved: io::Result<usize>) -> c_int {
        let blocked = moved.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::WouldBlock);
        self.error = Some(match moved {
            Ok(0) => Error::Closed,
            Ok(length) => return length as c_int,
            Err(error) => Error::Io(error),
        });
        if blocked { ffi::IO_BLOCKED } else { ffi::IO_FAILED }
    }
}

pub(crate) unsafe extern "C" fn receive(_: ffi::Object, buffer: *mut u8, room: c_int, loan: *mut c_void) -> c_int {
    // SAFETY: `call` has set the loan, and the buffer has the room stated. Streams only write to it.
    let (loan, buffer) = unsafe { (&mut *loan.cast::<Loan>(), slice::from_raw_parts_mut(buffer, room as usize)) };
    let moved = loan.stream.read(buffer);
    loan.status(moved)
}

pub(crate) unsafe extern "C" fn send(_: ffi::Object, bytes: *mut u8, length: c_int, loan: *mut c_void) -> c_int {
    // SAFETY: `call` has set the loan, and the bytes are as many as stated.
    let (loan, bytes) = unsafe { (&mut *loan.cast::<Loan>(), slice::from_raw_parts(bytes, length as usize)) };
    let moved = loan.stream.write(bytes);
    loan.status(moved)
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
    SECRET_LABELS.get(id as usize).into_iter().for_each(|label| log(label, &random, secret));
    0
}
