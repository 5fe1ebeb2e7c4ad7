//! Answers the planner's questions about this machine, its TLS libraries and the user's files.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use pqshake_catalogue::{Algorithm, Catalogue};
use pqshake_plan::{Expected, System, UserChain, read_audience, read_page};
use pqshake_results::{Audience, Counter, LibsslBuild, Plan, Trial, WebPage};
use pqshake_tls::{OPTIMIZED, PORTABLE, Provider, pki, text_file};

use super::expected::expected;
use crate::chains::Chains;
use crate::system::ProcessTree;
use crate::worker::{Interrupt, WorkerError, Workers};
use crate::{instructions, libssl, providers};

/// Where packages put servers, and an ordinary user's `PATH` does not look.
const SYSTEM_FOLDERS: &str = "/usr/local/sbin:/usr/sbin";

/// The size of the largest audience or HAR file.
const MAX_EXPORT_BYTES: u64 = 256 << 20;

const _: () = assert!(pqshake_results::axes::MAX_INTERMEDIATES <= pki::MAX_INTERMEDIATES);

/// Reads a text file of the user's, within the limit on its size.
pub fn read_text(file: &Path) -> Result<String, String> {
    let bytes = text_file::read(file).map_err(|error| error.to_string())?;
    Ok(text_file::decode(&bytes).into_owned())
}

/// Parses a large file that another program has exported, unless it is in the cache.
fn read_export<T>(
    cache: &mut HashMap<PathBuf, Arc<T>>,
    file: &Path,
    parse: impl FnOnce(&str) -> Result<T, String>,
) -> Result<Arc<T>, String> {
    if !cache.contains_key(file) {
        let bytes = text_file::read_up_to(file, MAX_EXPORT_BYTES).map_err(|error| error.to_string())?;
        let parsed = parse(&text_file::decode(&bytes)).map_err(|error| format!("{}: {error}", file.display()))?;
        cache.insert(file.into(), Arc::new(parsed));
    }
    Ok(cache[file].clone())
}

/// The only state that planning needs is the files that [`Chains`] has read, which sampling then uses again.
impl System for Chains {
    fn stack_names(&self) -> Vec<&'static str> {
        pqshake_tls::stacks().iter().map(|stack| stack.name()).collect()
    }

    fn stack(&self, name: &str) -> Result<&'static str, String> {
        pqshake_tls::stack(name).map(|stack| stack.name())
    }

    fn implementation_names(&self, files: &[PathBuf]) -> Result<Vec<&'static str>, String> {
        let providers = providers::load(files).map_err(|error| error.to_string())?;
        Ok([PORTABLE, OPTIMIZED].into_iter().chain(providers.into_iter().map(Provider::name)).collect())
    }

    fn implementation(&self, algorithm: Algorithm, stack: &str, wanted: Option<&str>) -> Option<String> {
        let stack = pqshake_tls::stack(stack).ok()?;
        match algorithm {
            Algorithm::Kex(kex) => stack.kem(kex, wanted).ok().map(|built| built.info.name),
            Algorithm::Sig(sig) => stack.signature(sig, wanted).ok().map(|built| built.info.name),
        }
    }

    fn describe_libssl(&self, folder: &Path) -> Result<LibsslBuild, String> {
        libssl::describe(folder)
    }

    fn counter(&self, wants_callgrind: bool) -> Result<Counter, String> {
        instructions::choose(wants_callgrind)
    }

    fn read_template(&mut self, files: &[PathBuf]) -> Result<UserChain, String> {
        let path = self.template(files).map_err(|error| error.to_string())?;
        Ok(describe(&path, self.catalogue()))
    }

    fn read_own_chain(&mut self, cert: &[PathBuf], key: &[PathBuf], ca: &[PathBuf]) -> Result<UserChain, String> {
        let loaded = self.own(cert, key, ca).map_err(|error| error.to_string())?;
        let signatures = loaded.chain.signatures().map(|sig| sig.about.name.clone()).collect();
        Ok(UserChain { signatures, ..describe(&loaded.path, self.catalogue()) })
    }

    fn count_roots(&mut self, files: &[PathBuf]) -> Result<usize, String> {
        self.roots(files).map(|roots| roots.len()).map_err(|error| error.to_string())
    }

    fn read_text(&self, file: &Path) -> Result<String, String> {
        read_text(file)
    }

    fn audience(&mut self, file: &Path) -> Result<Arc<Audience>, String> {
        read_export(&mut self.audiences, file, |text| read_audience(file.display().to_string(), text))
    }

    fn page(&mut self, file: &Path) -> Result<Arc<WebPage>, String> {
        let name = file.file_name().unwrap_or_default().display().to_string();
        read_export(&mut self.pages, file, |text| read_page(name, text))
    }

    fn body_bytes(&mut self, file: &Path) -> Result<u64, String> {
        self.body(file).map(|body| body.len() as u64).map_err(|error| error.to_string())
    }

    fn read_ech_config(&self, file: &Path, text: &str) -> Result<Vec<u8>, String> {
        let text = if file.exists() { read_text(file)? } else { text.into() };
        pqshake_tls::read_ech_config_list(text.as_bytes())
    }

    fn check_server_name(&self, name: &str) -> Result<(), String> {
        pqshake_tls::check_name(name).map_err(|error| error.to_string())
    }

    fn find_program(&self, name: &Path) -> Option<PathBuf> {
        let in_system_folders = || which::which_in_global(name, Some(SYSTEM_FOLDERS)).ok()?.next();
        which::which(name).ok().or_else(|| in_system_folders().filter(|_| name.components().count() == 1))
    }

    fn can_watch(&self, pid: i32) -> bool {
        ProcessTree(pid).cpu().is_some()
    }

    fn trials(&mut self, plan: &Plan) -> Result<Vec<Option<Trial>>, String> {
        let cells = Vec::from_iter(0..plan.cells.len());
        let mut try_all = || -> Result<_, WorkerError> {
            let interrupt = Interrupt::default();
            let mut workers = Workers::timing(&cells, &interrupt);
            let trial =
                |&cell: &usize| Ok(workers.of(plan, cell)?.prepare(plan, cell, self)?.trial.map(|trial| *trial));
            cells.iter().map(trial).collect()
        };
        try_all().map_err(|error| error.to_string())
    }

    fn expected(&self, plan: &Plan) -> Expected {
        expected(plan)
    }
}

fn describe(path: &pki::CertPath, catalogue: &Catalogue) -> UserChain {
    let keys = path.keys(catalogue).into_iter();
    UserChain {
        sha256: path.sha256(),
        intermediates: path.sent.len() - 1,
        scts: path.leaf().scts(),
        cert_format: path.leaf().info(catalogue).mtc.map(|proof| proof.cert_format).unwrap_or_default(),
        has_staple: path.staple.is_some(),
        keys: keys.map(|key| (key.unknown.unwrap_or_else(|| key.sig.about.name.clone()), key.sig)).collect(),
        signatures: Vec::new(),
    }
}
