//! Stands in for the link on systems without namespaces. It can never be started.

use crate::{End, Flow, LinkError, Route, Tcp, Trace};

pub enum Link {}

impl Link {
    pub fn start(_max_mtu: u32) -> Result<Self, LinkError> {
        Err(LinkError::NotLinux)
    }

    pub fn join(&self, _: End) -> Result<(), LinkError> {
        match *self {}
    }

    pub fn route(&self, _: &Tcp) -> Result<Route, LinkError> {
        match *self {}
    }

    pub fn open(&self, _client_port: u16, _: &Flow) {
        match *self {}
    }

    pub fn close(&self, _client_port: u16) -> Trace {
        match *self {}
    }
}
