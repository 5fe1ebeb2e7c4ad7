//! Keys and certificate chains: generated, rebuilt after a user's, or the user's own.

mod blueprint;
mod certificate;
mod chain;
mod error;
mod files;
mod given;
mod hosts;
mod identify;
mod issue;
mod keyring;
mod order;
mod own;
mod passphrases;
mod rebuild;
mod save;
mod signer;
mod signing;
mod stamps;

pub use blueprint::Blueprint;
pub use certificate::{Certificate, CertificateInfo};
pub use chain::Chain;
pub use error::PkiError;
pub use files::{Contents, KeyInfo, read};
pub use given::GivenKey;
pub use keyring::Keyring;
pub use order::{MAX_INTERMEDIATES, Path};
pub use own::{OwnChain, load};
pub use passphrases::{PASSPHRASE_VARIABLE, Passphrases, Prompt};
pub use save::{FILE_NAMES, certificates_pem, check_vacant, save};
pub use signer::Signer;
pub use signing::Signing;
