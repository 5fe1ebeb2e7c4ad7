//! Takes certificates and keys out of PKCS#7 and PKCS#12 bundles, and decrypts private keys.

use std::sync::LazyLock;

use openssl::error::ErrorStack;
use openssl::pkcs7::Pkcs7;
use openssl::pkcs12::Pkcs12;
use openssl::pkey::PKey;
use pqshake_crypto::Flavor;
use pqshake_provider::constants::{
    ERR_LIB_PKCS12, PKCS12_R_DECODE_ERROR, PKCS12_R_MAC_VERIFY_FAILURE, PKCS12_R_PKCS12_CIPHERFINAL_ERROR,
};

use super::backend::{BUILTIN_PROVIDERS_LOAD, Backend};
use super::library::Library;
use super::reasons;

/// A backend with the old ciphers that Windows and Java encrypt with. It is kept apart so that no handshake runs in it.
static READER: LazyLock<Backend> = LazyLock::new(|| {
    let with_old_ciphers = |mut library: Library| {
        library.add_legacy_provider();
        Backend::new(library, Flavor::Fastest, None)
    };
    Library::new().and_then(with_old_ciphers).expect(BUILTIN_PROVIDERS_LOAD)
});

/// What a bundle holds, as DER.
pub(crate) struct Unpacked {
    pub certificates: Vec<Vec<u8>>,
    /// The private key, as PKCS#8.
    pub key: Option<Vec<u8>>,
}

/// The certificates of a PKCS#7 bundle, or `None` if the bytes are not one.
pub(crate) fn pkcs7_certificates(ber: &[u8]) -> Option<Vec<Vec<u8>>> {
    READER.library.as_default(|| {
        let bundle = Pkcs7::from_der(ber).ok()?;
        let certificates = bundle.signed().and_then(|signed| signed.certificates());
        certificates.into_iter().flatten().map(|certificate| certificate.to_der().ok()).collect()
    })
}

/// Whether the bytes are a PKCS#12 bundle.
pub(crate) fn is_pkcs12(ber: &[u8]) -> bool {
    READER.library.as_default(|| Pkcs12::from_der(ber).is_ok())
}

/// Decrypts a PKCS#12 bundle. `Ok(None)` means that the passphrase, which must hold no NUL, is wrong.
pub(crate) fn open_pkcs12(ber: &[u8], passphrase: &str) -> Result<Option<Unpacked>, String> {
    let open = || -> Result<Unpacked, ErrorStack> {
        let parsed = Pkcs12::from_der(ber)?.parse2(passphrase)?;
        let certificates = parsed.cert.into_iter().chain(parsed.ca.into_iter().flatten());
        Ok(Unpacked {
            certificates: certificates.map(|certificate| certificate.to_der()).collect::<Result<_, _>>()?,
            key: parsed.pkey.map(|key| key.private_key_to_pkcs8()).transpose()?,
        })
    };
    // A bundle without a MAC shows a wrong passphrase only in the padding, or in what it decrypts to.
    let is_wrong = |error: &openssl::error::Error| {
        error.library_code() == ERR_LIB_PKCS12
            && [PKCS12_R_MAC_VERIFY_FAILURE, PKCS12_R_PKCS12_CIPHERFINAL_ERROR, PKCS12_R_DECODE_ERROR]
                .contains(&error.reason_code())
    };
    match READER.library.as_default(open) {
        Ok(unpacked) => Ok(Some(unpacked)),
        Err(errors) if errors.errors().iter().any(is_wrong) => Ok(None),
        Err(errors) => Err(reasons(&errors)),
    }
}

/// Gives PKCS#8 for an encrypted PEM block of either form, or `None` if the passphrase does not open it. The
/// passphrase must hold no NUL.
pub(crate) fn decrypt_key(pem: &str, passphrase: &str) -> Option<Vec<u8>> {
    READER.library.as_default(|| {
        PKey::private_key_from_pem_passphrase(pem.as_bytes(), passphrase.as_bytes()).ok()?.private_key_to_pkcs8().ok()
    })
}
