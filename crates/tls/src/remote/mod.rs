//! The part of a client of a server in another process that is the same on every stack.

pub(crate) mod causes;
mod client_auth;
mod server;

pub(crate) use client_auth::ClientAuth;
pub use server::check_name;
pub(crate) use server::{Check, RemoteServer, server_name};
