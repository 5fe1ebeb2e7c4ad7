//! A transport between two ends in one thread.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::io::{self, Read, Write};

#[derive(Default)]
pub struct Wire([RefCell<VecDeque<u8>>; 2]);

pub struct Pipes<'a> {
    incoming: &'a RefCell<VecDeque<u8>>,
    outgoing: &'a RefCell<VecDeque<u8>>,
}

impl Wire {
    /// The client's and the server's.
    pub fn ends(&self) -> [Pipes<'_>; 2] {
        let [up, down] = &self.0;
        [Pipes { incoming: down, outgoing: up }, Pipes { incoming: up, outgoing: down }]
    }
}

impl Pipes<'_> {
    /// Takes all that has arrived.
    pub fn take_all(&self) -> Vec<u8> {
        self.incoming.take().into()
    }
}

impl Read for Pipes<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.incoming.borrow_mut().read(buffer)? {
            0 => Err(io::ErrorKind::WouldBlock.into()),
            length => Ok(length),
        }
    }
}

impl Write for Pipes<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.outgoing.borrow_mut().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
