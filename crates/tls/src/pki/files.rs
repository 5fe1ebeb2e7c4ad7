//! Finds the certificates and private keys in PEM and DER files, and in the bundles that those may hold.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use pqshake_catalogue::{Catalogue, Sig};
use serde::Serialize;
use x509_cert::der::{AnyRef, Decode, Reader, SliceReader, Tag, Tagged};
use x509_cert::spki::{AlgorithmIdentifierOwned, SubjectPublicKeyInfoOwned};

use super::{Certificate, Passphrases, PkiError, Signer, Staple, identify};
use crate::libcrypto::{Key, containers};
use crate::text_file;

/// The certificates and private keys that were found in a set of files.
#[derive(Default)]
pub struct FileContents {
    /// The certificates in the order found, without duplicates.
    pub certificates: Vec<Certificate>,
    /// The file that each of `certificates` came from.
    pub sources: Vec<PathBuf>,
    /// The first OCSP response.
    pub staple: Option<Staple>,
    /// Kept undecoded, because a key that is not needed may be unusable without harm.
    pub(super) keys: Vec<FoundKey>,
    seen: HashSet<Vec<u8>>,
}

/// A private key as it was found in a file, not yet decrypted or parsed.
pub(super) struct FoundKey {
    path: PathBuf,
    encoding: KeyEncoding,
}

enum KeyEncoding {
    Der(Vec<u8>),
    EncryptedPem(String),
}

/// The description of one private key. Its fields are those of the JSON of `certs show`.
#[derive(Clone, Debug, Serialize)]
pub struct KeyInfo {
    /// The file that holds it.
    pub file: PathBuf,
    /// The name of its algorithm.
    pub algorithm: String,
    /// The length of its DER, once decrypted.
    pub bytes: u64,
    /// The subject of the certificate, among those given, that it belongs to.
    pub certificate: Option<String>,
}

/// Finds the certificates and keys in these files. A file that holds neither is an error.
pub fn read(paths: &[PathBuf], passphrases: &mut Passphrases) -> Result<FileContents, PkiError> {
    let mut contents = FileContents::default();
    for path in paths {
        contents.add_file(path, &text_file::read(path)?, passphrases)?;
    }
    Ok(contents)
}

impl FileContents {
    /// Adds what one file holds. `path` only names the file in messages and descriptions.
    pub fn add_file(&mut self, path: &Path, bytes: &[u8], passphrases: &mut Passphrases) -> Result<(), PkiError> {
        let damaged = |reason: String| PkiError::Damaged { path: path.into(), reason };
        // Indentation and blank lines come with pasting, and the PEM parser would take a blank line
        // for the end of headers.
        let text = text_file::decode(bytes);
        let lines: Vec<_> =
            text.split(['\r', '\n']).map(str::trim).filter(|line| !line.is_empty()).map(tidy_line).collect();
        let text = lines.join("\n");
        let begun = text.matches("-----BEGIN ").count();

        let mut found = false;
        if begun == 0 {
            for der in values(bytes) {
                found |= self.add_value(path, der, passphrases)?;
            }
        } else {
            let blocks = pem::parse_many(&text).map_err(|error| damaged(error.to_string()))?;
            if blocks.len() < begun {
                return Err(damaged("a PEM block has no END line".into()));
            }
            for block in blocks {
                if block.headers().get("Proc-Type").is_some() {
                    self.add_key(path, KeyEncoding::EncryptedPem(pem::encode(&block)));
                    found = true;
                } else if let Some(der) = values(block.contents()).next() {
                    found |= self.add_value(path, der, passphrases)?;
                } else {
                    return Err(damaged(format!("its {:?} block is cut short", block.tag())));
                }
            }
        }
        if found { Ok(()) } else { Err(PkiError::Nothing(path.into())) }
    }

    /// Adds a DER value if it is a certificate, a key, an OCSP response or a bundle, and returns whether it was. DER has no labels, so
    /// this goes by the tags of its fields.
    fn add_value(&mut self, path: &Path, der: &[u8], passphrases: &mut Passphrases) -> Result<bool, PkiError> {
        use Tag::{BitString, Enumerated, Integer, OctetString, Sequence};

        let fields = Vec::<AnyRef>::from_der(der).unwrap_or_default();
        let outline: Vec<Tag> = fields.iter().map(Tagged::tag).collect();
        match outline[..] {
            [Sequence, Sequence, BitString] if is_certificate(fields[0]) => self.add_certificate(path, der)?,
            [Enumerated, _] => {
                let Some(staple) = Staple::from_der(der) else { return Ok(false) };
                self.staple.get_or_insert(staple);
            }
            [Sequence, OctetString] => {
                self.add_key(
                    path,
                    KeyEncoding::EncryptedPem(pem::encode(&pem::Pem::new("ENCRYPTED PRIVATE KEY", der))),
                );
            }
            [Integer, Sequence, OctetString, ..]
            | [Integer, OctetString, ..]
            | [Integer, Integer, Integer, Integer, ..] => self.add_key(path, KeyEncoding::Der(der.into())),
            _ => return self.add_bundle(path, der, passphrases),
        }
        Ok(true)
    }

    /// Adds the contents of a PKCS#7 or PKCS#12 bundle, and returns whether there were any.
    fn add_bundle(&mut self, path: &Path, ber: &[u8], passphrases: &mut Passphrases) -> Result<bool, PkiError> {
        let containers::Unpacked { certificates, key } = if containers::is_pkcs12(ber) {
            let damaged = |reason| PkiError::Damaged { path: path.into(), reason };
            passphrases.unlock(path, |passphrase| containers::open_pkcs12(ber, passphrase).map_err(damaged))?
        } else {
            containers::Unpacked { certificates: containers::pkcs7_certificates(ber).unwrap_or_default(), key: None }
        };
        let holds_anything = !certificates.is_empty() || key.is_some();
        for der in certificates {
            self.add_certificate(path, &der)?;
        }
        if let Some(der) = key {
            self.add_key(path, KeyEncoding::Der(der));
        }
        Ok(holds_anything)
    }

    fn add_certificate(&mut self, path: &Path, der: &[u8]) -> Result<(), PkiError> {
        let certificate = Certificate::from_der(der)
            .map_err(|error| PkiError::Damaged { path: path.into(), reason: error.to_string() })?;
        if self.seen.insert(der.into()) {
            self.certificates.push(certificate);
            self.sources.push(path.into());
        }
        Ok(())
    }

    fn add_key(&mut self, path: &Path, encoding: KeyEncoding) {
        self.keys.push(FoundKey { path: path.into(), encoding });
    }

    /// Describes each private key, decrypting those that need it.
    pub fn describe_keys(
        &self,
        catalogue: &Catalogue,
        passphrases: &mut Passphrases,
    ) -> Result<Vec<KeyInfo>, PkiError> {
        let describe = |found: &FoundKey| {
            let der = found.decrypted(passphrases)?;
            let (algorithm, certificate) = match found.decode(&der, catalogue) {
                Ok((key, sig)) => {
                    (sig.about.name, self.certificates.iter().find(|certificate| key.belongs_to(certificate.der())))
                }
                Err(PkiError::UnknownAlgorithm { algorithm, .. }) => (format!("unknown algorithm {algorithm}"), None),
                Err(error) => return Err(error),
            };
            Ok(KeyInfo {
                file: found.path.clone(),
                algorithm,
                bytes: der.len() as u64,
                certificate: certificate.map(Certificate::subject),
            })
        };
        self.keys.iter().map(describe).collect()
    }
}

impl FoundKey {
    pub fn is_encrypted(&self) -> bool {
        matches!(self.encoding, KeyEncoding::EncryptedPem(_))
    }

    pub fn open(&self, catalogue: &Catalogue, passphrases: &mut Passphrases) -> Result<Key, PkiError> {
        Ok(self.decode(&self.decrypted(passphrases)?, catalogue)?.0)
    }

    fn decrypted(&self, passphrases: &mut Passphrases) -> Result<Vec<u8>, PkiError> {
        match &self.encoding {
            KeyEncoding::Der(der) => Ok(der.clone()),
            KeyEncoding::EncryptedPem(pem) => {
                passphrases.unlock(&self.path, |passphrase| Ok(containers::decrypt_key(pem, passphrase)))
            }
        }
    }

    fn decode(&self, der: &[u8], catalogue: &Catalogue) -> Result<(Key, Sig), PkiError> {
        let unknown =
            |algorithm| PkiError::UnknownAlgorithm { what: format!("the key in {}", self.path.display()), algorithm };
        let declared = declared_algorithm(der);
        let named = declared.as_ref().and_then(|algorithm| identify::named(catalogue, algorithm.oid));
        let key = Key::from_der(der, named, None).map_err(|error| match declared {
            Some(algorithm) if !identify::is_known(catalogue, algorithm.oid) => unknown(identify::name(algorithm.oid)),
            _ => PkiError::Damaged { path: self.path.clone(), reason: error.to_string() },
        })?;
        let sig =
            identify::key(catalogue, &SubjectPublicKeyInfoOwned::from_der(&key.public_key()?)?).map_err(unknown)?;
        Ok((key, sig))
    }
}

/// Puts a PEM boundary in capitals, and the blank line back after an encrypted key's headers.
fn tidy_line(line: &str) -> String {
    match line {
        _ if line.starts_with("-----") && line.ends_with("-----") && line.len() < 64 => line.to_uppercase(),
        _ if line.starts_with("DEK-Info:") => format!("{line}\n"),
        _ => line.into(),
    }
}

/// The DER values that follow each other from the start of `bytes`.
fn values(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    // Java and others write bundles as BER, in a SEQUENCE of indefinite length, which only OpenSSL reads here.
    let ber = Some(bytes).filter(|bytes| bytes.starts_with(&[0x30, 0x80]));
    let mut reader = SliceReader::new(bytes).ok().filter(|_| ber.is_none());
    std::iter::from_fn(move || reader.as_mut()?.tlv_bytes().ok()).chain(ber)
}

/// Tells a certificate from a signing request or a revocation list, which have the same outer structure, by the tags of
/// the signed part.
fn is_certificate(signed: AnyRef) -> bool {
    let fields: Vec<AnyRef> = signed.decode_as().unwrap_or_default();
    fields.len() >= 6 && fields[3..6].iter().all(|field| field.tag() == Tag::Sequence)
}

fn declared_algorithm(pkcs8: &[u8]) -> Option<AlgorithmIdentifierOwned> {
    Vec::<AnyRef>::from_der(pkcs8).ok()?.get(1)?.decode_as().ok()
}
