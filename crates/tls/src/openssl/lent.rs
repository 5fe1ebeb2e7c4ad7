//! Lets an `SslStream`, which must own its stream, use a transport that is only lent for one call.
#![allow(unsafe_code)]

use std::io::{self, Read, Write};
use std::ptr::NonNull;

use openssl::ssl::SslStream;

use crate::Transport;

#[derive(Default)]
pub(super) struct Lent(Option<NonNull<dyn Transport>>);

pub(super) fn lend<T>(
    stream: &mut SslStream<Lent>,
    transport: &mut dyn Transport,
    call: impl FnOnce(&mut SslStream<Lent>) -> T,
) -> T {
    struct Loan<'a>(&'a mut SslStream<Lent>);

    impl Drop for Loan<'_> {
        fn drop(&mut self) {
            self.0.get_mut().0 = None;
        }
    }

    // SAFETY: only the lifetime changes, and the loan takes the pointer back before the borrow ends.
    let pointer =
        unsafe { std::mem::transmute::<NonNull<dyn Transport + '_>, NonNull<dyn Transport>>(NonNull::from(transport)) };
    stream.get_mut().0 = Some(pointer);
    let loan = Loan(stream);
    call(loan.0)
}

impl Lent {
    fn transport(&mut self) -> io::Result<&mut dyn Transport> {
        // SAFETY: the pointer is set only while `lend` holds the one borrow of the transport.
        Ok(unsafe { self.0.ok_or(io::ErrorKind::NotConnected)?.as_mut() })
    }
}

impl Read for Lent {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.transport()?.read(buffer)
    }
}

impl Write for Lent {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.transport()?.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.transport()?.flush()
    }
}
