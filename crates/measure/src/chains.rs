//! Makes or loads the chain of each cell, once for the whole run.

use std::collections::HashMap;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use pqshake_catalogue::Catalogue;
use pqshake_plan::settings::InputError;
use pqshake_results::{ChainOrigin, ChainSpec};
use pqshake_tls::pki::{
    self, CertPath, Certificate, Chain, ChainBuilder, ChainTemplate, LoadedChain, Passphrases, PkiError,
};

/// A cache of chains and roots. Each of the user's files is read once, so it may be a pipe.
pub struct Chains {
    catalogue: Catalogue,
    passphrases: Passphrases,
    builder: ChainBuilder,
    templates: HashMap<Vec<PathBuf>, Rc<CertPath>>,
    own: HashMap<[Vec<PathBuf>; 3], Rc<LoadedChain>>,
    roots: HashMap<Vec<PathBuf>, Vec<Vec<u8>>>,
    made: HashMap<ChainSpec, Arc<Chain>>,
}

impl Chains {
    /// An empty cache, which identifies the user's keys among these algorithms.
    pub fn new(catalogue: Catalogue) -> Self {
        Self {
            catalogue,
            passphrases: Passphrases::default(),
            builder: ChainBuilder::default(),
            templates: HashMap::new(),
            own: HashMap::new(),
            roots: HashMap::new(),
            made: HashMap::new(),
        }
    }

    /// Lets the cache read encrypted keys and PKCS#12 bundles.
    pub fn with_passphrases(self, passphrases: Passphrases) -> Self {
        Self { passphrases, ..self }
    }

    /// An empty cache with other algorithms and the same passphrases.
    pub fn with_catalogue(self, catalogue: Catalogue) -> Self {
        Self::new(catalogue).with_passphrases(self.passphrases)
    }

    /// The algorithms that the certificates are identified among.
    pub(crate) fn catalogue(&self) -> &Catalogue {
        &self.catalogue
    }

    /// The chain that `--like` names.
    pub fn template(&mut self, files: &[PathBuf]) -> Result<Rc<CertPath>, PkiError> {
        if !self.templates.contains_key(files) {
            let path = CertPath::build(&pki::read(files, &mut self.passphrases)?.certificates, &[], |_| false)?;
            self.templates.insert(files.into(), Rc::new(path));
        }
        Ok(self.templates[files].clone())
    }

    /// The chain that `--cert`, `--key` and `--ca` name.
    pub fn own(&mut self, cert: &[PathBuf], key: &[PathBuf], ca: &[PathBuf]) -> Result<Rc<LoadedChain>, PkiError> {
        let files = [cert, key, ca].map(Vec::from);
        if !self.own.contains_key(&files) {
            let loaded = pki::load(&self.catalogue, cert, key, ca, &mut self.passphrases)?;
            self.own.insert(files.clone(), Rc::new(loaded));
        }
        Ok(self.own[&files].clone())
    }

    /// The roots to trust in a target, as DER. With no files they are the system's.
    pub fn roots(&mut self, files: &[PathBuf]) -> Result<Vec<Vec<u8>>, PkiError> {
        if !self.roots.contains_key(files) {
            let read =
                pki::read(files, &mut self.passphrases)?.certificates.iter().map(|root| root.der().into()).collect();
            self.roots.insert(files.into(), if files.is_empty() { pqshake_tls::system_roots() } else { read });
        }
        Ok(self.roots[files].clone())
    }

    /// Checks that the user's files still hold the certificates that a stored plan was made with.
    pub fn check_unchanged(&mut self, spec: &ChainSpec) -> Result<(), InputError> {
        let (files, planned_sha256, sha256_now) = match &spec.origin {
            ChainOrigin::Generated | ChainOrigin::Presented => return Ok(()),
            ChainOrigin::Like { files, sha256 } => (files, sha256, self.template(files).map(|path| path.sha256())),
            ChainOrigin::Own { cert, key, ca, sha256 } => {
                (cert, sha256, self.own(cert, key, ca).map(|loaded| loaded.path.sha256()))
            }
        };
        if sha256_now.map_err(InputError::of)? != *planned_sha256 {
            return Err(InputError(format!(
                "the certificates in {files:?} have changed since the run began; restore them, or start a new run"
            )));
        }
        Ok(())
    }

    /// Makes or loads the chain of a spec, or finds it in the cache. `algorithms` describes those that the spec names.
    pub fn get(&mut self, spec: &ChainSpec, algorithms: &Catalogue) -> Result<Arc<Chain>, PkiError> {
        if !self.made.contains_key(spec) {
            let chain = if spec.send_root { self.with_root(spec, algorithms)? } else { self.make(spec, algorithms)? };
            self.made.insert(spec.clone(), Arc::new(chain));
        }
        Ok(self.made[spec].clone())
    }

    /// The chain that the spec has without `--send-root`, with its root added to what is sent.
    fn with_root(&mut self, spec: &ChainSpec, algorithms: &Catalogue) -> Result<Chain, PkiError> {
        let mut chain = Chain::clone(&*self.get(&ChainSpec { send_root: false, ..spec.clone() }, algorithms)?);
        if !Certificate::from_der(&chain.anchor).is_ok_and(|anchor| anchor.is_self_signed()) {
            return Err(PkiError::Library("--send-root needs the chain's root; give it with --ca".into()));
        }
        // A self-signed leaf is its own root.
        if !chain.sent.contains(&chain.anchor) {
            chain.sent.push(chain.anchor.clone());
            if let ChainOrigin::Like { .. } = spec.origin {
                chain
                    .assumptions
                    .push("the root that is sent has your root's name, but only minimal extensions".into());
            }
        }
        Ok(chain)
    }

    fn make(&mut self, spec: &ChainSpec, algorithms: &Catalogue) -> Result<Chain, PkiError> {
        let template = match &spec.origin {
            ChainOrigin::Own { cert, key, ca, .. } => return Ok(self.own(cert, key, ca)?.chain.clone()),
            ChainOrigin::Like { files, .. } => ChainTemplate::from_chain(&*self.template(files)?, &self.catalogue)?,
            ChainOrigin::Generated => ChainTemplate::minimal(spec.intermediates)?,
            ChainOrigin::Presented => unreachable!("a target brings its own chain"),
        };
        let sigs: Result<Vec<_>, _> = spec.signatures.iter().map(|name| algorithms.sig(name)).collect();
        self.builder.build(&template, &sigs.map_err(|error| PkiError::Library(error.to_string()))?, spec.scts)
    }
}
