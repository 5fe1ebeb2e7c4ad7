//! wolfSSL's errors.

use std::ffi::{CStr, c_int, c_ulong};
use std::{fmt, io};

use crate::ffi;

#[derive(Debug)]
pub enum Error {
    /// The stream's own. `WouldBlock` means that the call can be made again.
    Io(io::Error),
    Closed,
    /// The peer's chain or message passes a size that is fixed when wolfSSL is built.
    Limit(String),
    /// A signature in the peer's chain or handshake is not valid.
    Forged(c_int),
    /// The peer's chain was refused for another reason.
    Chain(c_int),
    Other(c_int),
}

impl Error {
    pub(crate) fn of_connection(code: c_int, refused_chain: bool) -> Self {
        match code {
            -343 | -397 => Self::Closed,
            -368 => Self::Limit(format!("wolfSSL takes at most {} certificates", ffi::pqshake_most_certificates)),
            -404 => Self::Limit(format!("wolfSSL takes messages of at most {} B", ffi::pqshake_most_message_bytes)),
            -155 | -229 => Self::Forged(code),
            _ if refused_chain => Self::Chain(code),
            _ => Self::Other(code),
        }
    }
}

/// For the calls of the TLS layer that return 1.
pub(crate) fn succeeded(status: c_int) -> Result<(), Error> {
    if status == ffi::SUCCESS { Ok(()) } else { Err(Error::Other(status)) }
}

/// For wolfCrypt's, which return 0.
pub(crate) fn zero(status: c_int) -> Result<(), Error> {
    if status == 0 { Ok(()) } else { Err(Error::Other(status)) }
}

pub(crate) fn present(object: ffi::Object) -> Result<ffi::Object, Error> {
    if object.is_null() { Err(Error::Io(io::ErrorKind::OutOfMemory.into())) } else { Ok(object) }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Io(error) => error.fmt(f),
            Self::Closed => f.write_str("the peer closed the connection"),
            Self::Limit(limit) => f.write_str(limit),
            Self::Forged(code) | Self::Chain(code) | Self::Other(code) => {
                // SAFETY: it returns a static string for any number.
                let reason = unsafe { CStr::from_ptr(ffi::wolfSSL_ERR_reason_error_string(*code as c_ulong)) };
                write!(f, "{} ({code})", reason.to_string_lossy())
            }
        }
    }
}
