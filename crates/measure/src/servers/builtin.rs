//! The built-in server as a process of its own, so that it is watched like any other.

use std::io::Write;
use std::process::Command;
use std::{fs, io};

use pqshake_results::{EndStatus, Handshake, Peer, Transport};

use super::{Layout, PID_FILE};
use crate::service::{Service, Settings};
use crate::trial::{implementation, refusal};

/// The hidden command that makes the binary call [`serve`].
pub const COMMAND: &str = "internal-server";

/// It holds the private key, in a folder that only its owner may enter.
const SETTINGS_FILE: &str = "settings.json";

pub(super) fn settings(layout: &Layout, stack: &str) -> Settings {
    let (order, job) = (layout.order, layout.order.job);
    Settings {
        address: layout.address,
        threads: order.cores,
        stack: stack.into(),
        implementation: job.cell.implementation.clone(),
        providers: order.providers.into(),
        groups: vec![job.kex.clone()],
        cipher: job.cell.cipher,
        chain: layout.chain.clone(),
        client_chain: job.client_chain.as_deref().cloned(),
        response_bytes: job.cell.response_bytes,
        https: vec![job.cell.http],
        early_data: job.cell.handshake == Handshake::Early,
        quic: job.cell.quic(),
        validation: job.cell.validation,
    }
}

pub(super) fn command(layout: &Layout, peer: &mut Peer) -> Result<Command, EndStatus> {
    let settings = settings(layout, &layout.order.job.cell.stacks.server);
    let context = settings.check().and_then(|()| settings.context(Transport::Tcp)).map_err(refusal)?;
    peer.implementations.extend(
        [&settings.groups[0].about, &settings.chain.sig.about].map(|about| implementation(about, context.code(about))),
    );
    peer.software =
        pqshake_tls::stack(&settings.stack).ok().map(|stack| format!("pqshake serve on {}", stack.build().version));
    let prepare = || {
        fs::write(layout.folder.join(SETTINGS_FILE), serde_json::to_vec(&settings)?)?;
        let mut command = Command::new(std::env::current_exe()?);
        command.arg(COMMAND);
        Ok(command)
    };
    prepare().map_err(|error: io::Error| EndStatus::failed(format!("cannot start the built-in server: {error}")))
}

/// Serves as the settings in the current folder say, until it is ended.
pub fn serve() -> io::Result<()> {
    let settings: Settings = serde_json::from_slice(&fs::read(SETTINGS_FILE)?)?;
    crate::providers::load(&settings.providers).map_err(io::Error::other)?;
    // Its standard error is the server's log.
    let _service = Service::start(&settings, |warning| drop(writeln!(io::stderr(), "{warning}")))?;
    fs::write(PID_FILE, std::process::id().to_string())?;
    loop {
        std::thread::park();
    }
}
