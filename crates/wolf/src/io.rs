//! The callbacks through which wolfSSL reads and writes a Rust stream.

use std::ffi::{c_int, c_void};
use std::io::{self, Read, Write};
use std::slice;

use crate::{Error, ffi};

/// The bytes under a connection. `WouldBlock` makes a call return, to be made again later.
pub trait Stream: Read + Write {}

impl<T: Read + Write> Stream for T {}

/// The argument of the callbacks during one call into wolfSSL.
pub(crate) struct IoState<'a> {
    pub stream: &'a mut dyn Stream,
    /// Why the last callback moved no bytes.
    pub error: Option<Error>,
}

impl IoState<'_> {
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

pub(crate) unsafe extern "C" fn receive(_: ffi::Object, buffer: *mut u8, capacity: c_int, state: *mut c_void) -> c_int {
    // SAFETY: `Connection::call` has set the state, and the buffer has the capacity stated. Streams only write to it.
    let (state, buffer) =
        unsafe { (&mut *state.cast::<IoState>(), slice::from_raw_parts_mut(buffer, capacity as usize)) };
    let moved = state.stream.read(buffer);
    state.status(moved)
}

pub(crate) unsafe extern "C" fn send(_: ffi::Object, bytes: *mut u8, length: c_int, state: *mut c_void) -> c_int {
    // SAFETY: `Connection::call` has set the state, and the bytes are as many as stated.
    let (state, bytes) = unsafe { (&mut *state.cast::<IoState>(), slice::from_raw_parts(bytes, length as usize)) };
    let moved = state.stream.write(bytes);
    state.status(moved)
}
