//! The axes of a cell whose server is another process.

use std::path::{Path, PathBuf};

use pqshake_catalogue::{choose, fold};
use pqshake_results::{Cell, ChainSpec, Program, Server, Sides};
use pqshake_tls::text_file;

use super::axes::multiply;
use super::networks::path_keys;
use super::{Planner, target};
use crate::settings::{InputError, Layer, Value, units};

const OF_A_PROGRAM: [&str; 3] = ["server-binary", "server-config", "server-openssl"];

/// Where packages put servers, and an ordinary user's `PATH` does not look.
const SYSTEM_FOLDERS: &str = "/usr/local/sbin:/usr/sbin";

#[derive(Clone, Debug, Default)]
pub(super) struct Remote {
    pub server: Option<Server>,
    pub insecure: bool,
    pub resumed_percent: Option<f64>,
    pub client_chain: Option<ChainSpec>,
    /// Unless the table says otherwise.
    pub requests: u32,
}

impl Remote {
    /// Unless the table says otherwise. Cells on TCP that stand beside QUIC's get its stack, so that they compare.
    pub fn stacks(&self, beside_quic: bool) -> Sides<&'static str> {
        match self.server {
            None if !beside_quic => Sides::each(|_| pqshake_tls::stacks()[0].name()),
            None | Some(Server::Builtin) => Sides::each(|_| "rustls"),
            Some(_) => Sides { client: "rustls", server: Cell::EXTERNAL },
        }
    }
}

impl Planner<'_> {
    /// There is at least one.
    pub(super) fn remotes(&mut self, table: &Layer) -> Result<Vec<Remote>, InputError> {
        refuse_conflicts(table)?;
        let mut all = Vec::new();
        for value in table.values("target") {
            let server = Some(Server::Target(target(value, table, self.chains)?));
            let (client_chain, requests) = (self.own_client_chain(table)?, target::is_url(&value.text).into());
            all.push(Remote { server, client_chain, requests, ..Remote::default() });
        }
        for value in table.values("server") {
            all.push(Remote { server: Some(started(value, table)?), requests: 1, ..Remote::default() });
        }
        if all.is_empty() {
            all.push(Remote { requests: 1, ..Remote::default() });
        }
        multiply(&mut all, table, "insecure", units::switch, |remote, value| remote.insecure = value)?;
        multiply(&mut all, table, "resumed", units::percent, |remote, share| remote.resumed_percent = Some(share))?;
        Ok(all)
    }
}

fn refuse_conflicts(table: &Layer) -> Result<(), InputError> {
    if table.has("resumed") {
        table.refuse(["handshake"], "and --resumed both say how many resume; leave out one of the two")?;
    }
    if table.has("target") {
        let chain = ["like", "level", "intermediates", "root-sig", "intermediate-sig", "scts"];
        let code = ["server", "stack", "client-stack", "server-stack", "impl"];
        let fixed = chain.into_iter().chain(code).chain(OF_A_PROGRAM).chain(["network", "response", "upload"]);
        table.refuse(fixed.chain(path_keys()), "cannot be set for a server that is already running; leave it out")?;
        table.refuse(["mutual", "client-sig"], "makes a chain that the target cannot trust; give --cert and --key")?;
        return table.refuse(["key"].into_iter().filter(|_| !table.has("cert")), "needs its certificate; add --cert");
    }
    table.refuse(["server-name"], "is for a server that is already running; name one, or leave it out")?;
    if !table.has("server") {
        return table.refuse(["insecure"], "is for a server that is already running; add --target, or leave it out");
    }
    if let Some(memory) = table.values("network").iter().find(|value| fold(&value.text) == "memory") {
        return Err(memory.origin.error("a server is reached through sockets; name loopback or an emulated network"));
    }
    match table.values("server").iter().filter(|value| fold(&value.text) != "builtin").count() {
        0 => table.refuse(OF_A_PROGRAM, "is for nginx or apache; add --server with one of them"),
        programs => {
            table.refuse(["server-stack", "impl"], "is for the built-in server; measure that in a run of its own")?;
            let of_one = if programs > 1 { &OF_A_PROGRAM[..2] } else { &[] };
            table.refuse(of_one.iter().copied(), "fits only one kind of server; give --server one value")
        }
    }
}

fn started(value: &Value, table: &Layer) -> Result<Server, InputError> {
    let kinds = [("builtin", 0), ("nginx", 1), ("apache", 2)];
    let program = |names, package| program(names, package, value, table);
    match value.parse(|text| choose("server", text, kinds))? {
        0 => Ok(Server::Builtin),
        1 => program(&["nginx"], "nginx").map(Server::Nginx),
        _ => program(&["apache2", "httpd"], "apache2-bin").map(Server::Apache),
    }
}

fn program(names: &[&str], package: &str, server: &Value, table: &Layer) -> Result<Program, InputError> {
    let last = |key| table.values(key).last();
    let installed = |name: &&str| which::which(name).or_else(|_| which::which_in(name, Some(SYSTEM_FOLDERS), "/")).ok();
    let binary = match last("server-binary") {
        Some(value) => which::which(value.path())
            .map_err(|_| value.origin.error(format!("{} is no program; check the path", value.text)))?,
        None => names.iter().find_map(installed).ok_or_else(|| {
            let remedy = format!("install it, as with `sudo apt install {package}`, or name it with --server-binary");
            server.origin.error(format!("{} is not on the PATH; {remedy}", names[0]))
        })?,
    };
    let text = |value: &Value| match text_file::read(&value.path()) {
        Ok(bytes) => Ok(text_file::decode(&bytes).into_owned()),
        Err(error) => Err(value.origin.error(error)),
    };
    Ok(Program {
        binary: std::path::absolute(&binary).unwrap_or(binary),
        config: last("server-config").map(text).transpose()?,
        libraries: last("server-openssl").map(libraries).transpose()?.unwrap_or_default(),
    })
}

fn libraries(value: &Value) -> Result<Vec<PathBuf>, InputError> {
    let both = |below| {
        let file = |name| Path::canonicalize(&value.path().join(below).join(name)).ok();
        Some(vec![file("libcrypto.so.3")?, file("libssl.so.3")?])
    };
    ["", "lib", "lib64"].into_iter().find_map(both).ok_or_else(|| {
        value.origin.error(format!("{} has no libssl.so.3 and libcrypto.so.3; give OpenSSL's folder", value.text))
    })
}
