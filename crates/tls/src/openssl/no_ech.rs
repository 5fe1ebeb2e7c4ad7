//! Takes the place of `ech.rs` where pqshake is linked with a user's own OpenSSL that has no ECH.

use openssl::ssl::{SslContextBuilder, SslRef};
use pqshake_catalogue::Ech;

use crate::libcrypto::{Library, short_version};
use crate::{EchSetting, Error};

fn absent() -> Error {
    Error::Unsupported(format!("{} has no ECH; build pqshake with its own OpenSSL", short_version()))
}

pub(super) fn new_key(_public_name: &str) -> Result<String, Error> {
    Err(absent())
}

pub(super) fn configure(_: &'static Library, _: &mut SslContextBuilder, setting: EchSetting) -> Result<(), Error> {
    if setting.mode() == Ech::Off { Ok(()) } else { Err(absent()) }
}

pub(super) fn status(_: &SslRef) -> Ech {
    Ech::Off
}
