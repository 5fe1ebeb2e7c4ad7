//! Makes or loads the chain of each cell, once for the whole run.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use pqshake_analysis::group::distinct;
use pqshake_catalogue::{Catalogue, Sig};
use pqshake_plan::settings::InputError;
use pqshake_results::units::{count, plural};
use pqshake_results::{Audience, ChainOrigin, ChainSpec, MtcSpec, Plan, WebPage};
use pqshake_tls::pki::{
    self, CertPath, Chain, ChainBuilder, ChainTemplate, LoadedChain, MtcSettings, Passphrases, PkiError, Scts,
    in_parallel,
};
use pqshake_tls::text_file;

/// A cache of chains, roots, bodies, audiences and pages. Each of the user's files is read once, so it may be a pipe.
pub struct Chains {
    catalogue: Catalogue,
    passphrases: Passphrases,
    builder: ChainBuilder,
    templates: HashMap<Vec<PathBuf>, Rc<CertPath>>,
    own: HashMap<[Vec<PathBuf>; 3], Rc<LoadedChain>>,
    roots: HashMap<Vec<PathBuf>, Vec<Vec<u8>>>,
    made: HashMap<ChainSpec, Arc<Chain>>,
    bodies: HashMap<PathBuf, Vec<u8>>,
    pub(crate) audiences: HashMap<PathBuf, Arc<Audience>>,
    pub(crate) pages: HashMap<PathBuf, Arc<WebPage>>,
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
            bodies: HashMap::new(),
            audiences: HashMap::new(),
            pages: HashMap::new(),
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

    /// Makes a call in which every generated chain is a new one, with new keys. The earlier chains are kept.
    pub(crate) fn with_new_keys<T>(&mut self, call: impl FnOnce(&mut Self) -> T) -> T {
        let earlier = (std::mem::take(&mut self.builder), std::mem::take(&mut self.made));
        let value = call(self);
        (self.builder, self.made) = earlier;
        value
    }

    /// The algorithms that the certificates are identified among.
    pub(crate) fn catalogue(&self) -> &Catalogue {
        &self.catalogue
    }

    /// The chain that `--like` names.
    pub fn template(&mut self, files: &[PathBuf]) -> Result<Rc<CertPath>, PkiError> {
        if !self.templates.contains_key(files) {
            let contents = pki::read(files, &mut self.passphrases)?;
            let path = CertPath { staple: contents.staple, ..CertPath::build(&contents.certificates, &[], |_| false)? };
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

    /// The contents of the file that `--upload` names.
    pub fn body(&mut self, file: &Path) -> Result<&[u8], text_file::ReadError> {
        if !self.bodies.contains_key(file) {
            self.bodies.insert(file.into(), text_file::read(file)?);
        }
        Ok(&self.bodies[file])
    }

    /// Checks that the user's files still hold the certificates that a stored plan was made with.
    pub fn check_unchanged(&mut self, spec: &ChainSpec) -> Result<(), InputError> {
        let (files, planned_sha256, sha256_now) = match &spec.origin {
            ChainOrigin::Generated | ChainOrigin::Web | ChainOrigin::Presented => return Ok(()),
            ChainOrigin::Like { files, sha256, .. } => (files, sha256, self.template(files).map(|path| path.sha256())),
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

    /// Issues the chains of these cells on all cores. Any that fails is left to [`Self::get`], which gives the error.
    pub(crate) fn make_all(&mut self, plan: &Plan, cells: &[usize], interrupt: &AtomicBool) {
        let cells = cells.iter().map(|&index| &plan.cells[index].cell);
        let specs =
            cells.flat_map(|cell| cell.client_chain.iter().chain(cell.target().is_none().then_some(&cell.chain)));
        let mut wanted = distinct(specs.map(ChainSpec::plainly_sent));
        wanted.retain(|spec| !self.made.contains_key(spec) && !matches!(spec.origin, ChainOrigin::Own { .. }));
        let orders = Vec::from_iter(wanted.into_iter().filter_map(|spec| Some((self.template_of(&spec).ok()?, spec))));
        let builder = &self.builder;
        let made = in_parallel(orders, |(template, spec)| {
            if interrupt.load(Ordering::Relaxed) {
                return None;
            }
            issue(builder, template, &spec, &plan.algorithms).ok().map(|chain| (spec, Arc::new(chain)))
        });
        self.made.extend(made.into_iter().flatten());
    }

    /// Makes or loads the chain of a spec, or finds it in the cache. `algorithms` describes those that the spec names.
    pub fn get(&mut self, spec: &ChainSpec, algorithms: &Catalogue) -> Result<Arc<Chain>, PkiError> {
        if !self.made.contains_key(spec) {
            let chain = if *spec == spec.plainly_sent() {
                self.make(spec, algorithms)?
            } else {
                self.as_sent(spec, algorithms)?
            };
            self.made.insert(spec.clone(), Arc::new(chain));
        }
        Ok(self.made[spec].clone())
    }

    /// The certificates of the spec when it is plainly sent, with what the spec adds to them or leaves out.
    fn as_sent(&mut self, spec: &ChainSpec, algorithms: &Catalogue) -> Result<Chain, PkiError> {
        let mut chain = Chain::clone(&*self.get(&spec.plainly_sent(), algorithms)?);
        if spec.ocsp {
            chain.staple = Some(self.staple(&chain, spec, algorithms)?);
            chain.assumptions.push("the client receives the OCSP response, but does not verify it".into());
        }
        if spec.suppress_intermediates {
            chain.held = chain.sent.split_off(1);
            if chain.held.is_empty() {
                return Err(PkiError::Library(
                    "it has no intermediate for --suppress-intermediates to leave out".into(),
                ));
            }
            chain.assumptions.push("the client already holds the intermediates, and the server knows that".into());
        }
        if spec.send_root {
            add_root(&mut chain, spec)?;
        }
        if spec.stale_percent() == 100.0 {
            chain = chain.with_stale_landmarks()?;
        }
        if !spec.compression.is_none() {
            let cost = "the server compresses its certificates once, and the client expands them in each handshake";
            chain.assumptions.push(cost.into());
        }
        Ok(chain)
    }

    fn staple(&mut self, chain: &Chain, spec: &ChainSpec, algorithms: &Catalogue) -> Result<Vec<u8>, PkiError> {
        let ChainOrigin::Own { cert, key, ca, .. } = &spec.origin else {
            let template = self.template_of(spec)?;
            return self.builder.staple(chain, &template, &sigs(&spec.signatures, algorithms)?);
        };
        let remedy = "only its issuer can sign an OCSP response; add the file of one to --cert, or use --like";
        let given = self.own(cert, key, ca)?.path.staple.clone();
        given.map(|staple| staple.der).ok_or_else(|| PkiError::Library(remedy.into()))
    }

    fn make(&mut self, spec: &ChainSpec, algorithms: &Catalogue) -> Result<Chain, PkiError> {
        if let ChainOrigin::Own { cert, key, ca, .. } = &spec.origin {
            return Ok(self.own(cert, key, ca)?.chain.clone());
        }
        let template = self.template_of(spec)?;
        issue(&self.builder, template, spec, algorithms)
    }

    fn template_of(&mut self, spec: &ChainSpec) -> Result<ChainTemplate, PkiError> {
        match &spec.origin {
            ChainOrigin::Like { files, .. } => ChainTemplate::from_chain(&*self.template(files)?, &self.catalogue),
            ChainOrigin::Generated => ChainTemplate::minimal(spec.intermediates),
            ChainOrigin::Web => ChainTemplate::web(spec.intermediates),
            ChainOrigin::Own { .. } | ChainOrigin::Presented => unreachable!("pqshake does not issue such a chain"),
        }
    }
}

fn issue(
    builder: &ChainBuilder,
    mut template: ChainTemplate,
    spec: &ChainSpec,
    algorithms: &Catalogue,
) -> Result<Chain, PkiError> {
    let scts = Scts { count: spec.scts, sig: sigs(spec.sct_sig.as_slice(), algorithms)?.pop() };
    template.pad(spec.pad_bytes as usize)?;
    match (&spec.mtc, &sigs(&spec.signatures, algorithms)?[..]) {
        (Some(MtcSpec { format, log_size, cosigners, .. }), &[leaf, cosigner]) => {
            let settings = MtcSettings { format: *format, log_size: *log_size, cosigners: *cosigners };
            let mut chain = builder.build_mtc(&template, [leaf, cosigner], settings)?;
            chain.assumptions.push(format!(
                "the subtree of a landmark MTC holds {} (--log-size); that of a standalone MTC holds {}, and has {} \
                 with {} (--cosigners)",
                plural(*log_size, "certificate"),
                count(settings.checkpoint_size()),
                plural(*cosigners as u64, "cosignature"),
                cosigner.about.name
            ));
            Ok(chain)
        }
        (_, sigs) => builder.build(&template, sigs, scts),
    }
}

fn sigs<'a>(names: &[String], algorithms: &'a Catalogue) -> Result<Vec<&'a Sig>, PkiError> {
    names.iter().map(|name| algorithms.sig(name).map_err(|error| PkiError::Library(error.to_string()))).collect()
}

fn add_root(chain: &mut Chain, spec: &ChainSpec) -> Result<(), PkiError> {
    if !chain.has_root() {
        return Err(PkiError::Library("--send-root needs the chain's root; give it with --ca".into()));
    }
    // A self-signed leaf is its own root.
    if !chain.sent.contains(&chain.anchor) {
        chain.sent.push(chain.anchor.clone());
        if let ChainOrigin::Like { .. } = spec.origin {
            chain.assumptions.push("the root that is sent has your root's name, but only minimal extensions".into());
        }
    }
    Ok(())
}
