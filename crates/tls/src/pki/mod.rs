//! Keys and certificate chains. A chain is generated, rebuilt from the user's with other algorithms (`--like`), or
//! loaded from the user's files as it is (`--cert`).

mod alt_names;
mod builder;
mod cert_path;
mod certificate;
mod certificate_info;
mod chain;
mod error;
mod files;
mod identify;
mod issue;
pub(crate) mod mtc;
mod ocsp;
mod original_keys;
mod passphrases;
mod rebuild;
mod save;
mod sct;
mod signer;
mod signing;
mod template;
mod user_chain;
mod web;

pub use builder::{ChainBuilder, Scts, in_parallel};
pub use cert_path::{CertPath, MAX_INTERMEDIATES, Staple};
pub use certificate::Certificate;
pub use certificate_info::CertificateInfo;
pub use chain::Chain;
pub use error::PkiError;
pub use files::{FileContents, KeyInfo, read};
pub use mtc::{Fallback, MtcSettings, ProofInfo};
pub use original_keys::OriginalKey;
pub use passphrases::{PASSPHRASE_VARIABLE, Passphrases, Prompt};
pub use save::{FILE_NAMES, STAPLE_FILE, certificates_pem, check_no_files_exist, save, staple_pem};
pub(crate) use signer::Signer;
pub(crate) use signing::Signing;
pub use template::ChainTemplate;
pub use user_chain::{LoadedChain, load};
