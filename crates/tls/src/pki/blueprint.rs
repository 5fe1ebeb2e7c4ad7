//! The names and extensions of a chain, apart from its algorithms.

use std::net::{IpAddr, Ipv4Addr};

use pqshake_catalogue::Catalogue;
use x509_cert::der::asn1::{Ia5String, OctetString};
use x509_cert::der::oid::db::rfc5280::{ID_KP_CLIENT_AUTH, ID_KP_SERVER_AUTH};
use x509_cert::ext::pkix::name::GeneralName;
use x509_cert::ext::pkix::{
    AuthorityKeyIdentifier, BasicConstraints, ExtendedKeyUsage, KeyUsage, KeyUsages, SubjectAltName,
    SubjectKeyIdentifier,
};
use x509_cert::ext::{Extension, ToExtension};
use x509_cert::name::Name;
use x509_cert::serial_number::SerialNumber;
use x509_cert::spki::AlgorithmIdentifierOwned;

use super::{Certificate, GivenKey, Path, PkiError};

#[derive(Clone)]
pub struct Blueprint {
    /// From the leaf to the root. A lone tier signs itself.
    pub(super) tiers: Vec<Tier>,
    pub(super) host: Option<String>,
    /// The key of each tier in the user's chain that it follows. Empty if it follows none.
    pub(super) given_keys: Vec<GivenKey>,
    pub(super) assumptions: Vec<String>,
}

#[derive(Clone)]
pub(super) struct Tier {
    pub serial: SerialNumber,
    pub subject: Name,
    pub extensions: Vec<Extension>,
    /// The signature algorithm of the user's certificate that it copies.
    pub signed_with: Option<AlgorithmIdentifierOwned>,
}

impl Blueprint {
    /// A chain for `localhost` with only the extensions that verifiers need. Its leaf serves either side.
    pub fn minimal(intermediates: usize) -> Result<Self, PkiError> {
        let mut issuer_id = random(20)?;
        let mut tiers = vec![Tier::authority("CN=pqshake root".parse()?, Some(issuer_id.clone()), None)?];
        for number in 1..=intermediates {
            let id = random(20)?;
            tiers.push(Tier::authority(
                format!("CN=pqshake intermediate {number}").parse()?,
                Some(id.clone()),
                Some(issuer_id),
            )?);
            issuer_id = id;
        }

        let subject: Name = "CN=localhost".parse()?;
        let names = vec![GeneralName::DnsName(Ia5String::new("localhost")?), IpAddr::from(Ipv4Addr::LOCALHOST).into()];
        let extensions = vec![
            (true, &BasicConstraints { ca: false, path_len_constraint: None }).to_extension(&subject, &[])?,
            (true, &KeyUsage(KeyUsages::DigitalSignature.into())).to_extension(&subject, &[])?,
            (false, &ExtendedKeyUsage(vec![ID_KP_SERVER_AUTH, ID_KP_CLIENT_AUTH])).to_extension(&subject, &[])?,
            (false, &SubjectAltName(names)).to_extension(&subject, &[])?,
            (false, &SubjectKeyIdentifier(random(20)?)).to_extension(&subject, &[])?,
            authority_id(&subject, issuer_id)?,
        ];
        tiers.push(Tier { serial: serial()?, subject, extensions, signed_with: None });
        tiers.reverse();
        Ok(Self { tiers, host: Some("localhost".into()), given_keys: Vec::new(), assumptions: Vec::new() })
    }

    /// The depth, names, serial numbers and extensions of an existing chain, and the algorithms that it has now.
    pub fn like(path: &Path, catalogue: &Catalogue) -> Result<Self, PkiError> {
        let mut tiers: Vec<_> = path.sent.iter().map(Tier::copy).collect();
        let top = path.top();
        // The root is not sent, so only its name and identifiers matter.
        if !top.is_self_signed() {
            let wanted = top.authority().unwrap_or_default();
            let mut root = Tier::authority(top.fields().issuer().clone(), wanted.key_identifier, None)?;
            root.serial = wanted.authority_cert_serial_number.unwrap_or(root.serial);
            tiers.push(root);
        }
        let assumption = format!(
            "the chain copies the names and extensions of {:?} and its {} intermediate(s), with new keys and dates; the root is not sent",
            path.leaf().subject(),
            path.sent.len() - 1
        );
        Ok(Self { tiers, host: path.leaf().host(), given_keys: path.keys(catalogue), assumptions: vec![assumption] })
    }

    /// The number of certificates, the root included.
    pub fn depth(&self) -> usize {
        self.tiers.len()
    }
}

impl Tier {
    fn copy(certificate: &Certificate) -> Self {
        let fields = certificate.fields();
        Self {
            serial: fields.serial_number().clone(),
            subject: fields.subject().clone(),
            extensions: fields.extensions().cloned().unwrap_or_default(),
            signed_with: Some(certificate.signature_algorithm().clone()),
        }
    }

    fn authority(subject: Name, id: Option<OctetString>, issuer_id: Option<OctetString>) -> Result<Self, PkiError> {
        let mut extensions = vec![
            (true, &BasicConstraints { ca: true, path_len_constraint: None }).to_extension(&subject, &[])?,
            (true, &KeyUsage(KeyUsages::KeyCertSign | KeyUsages::CRLSign)).to_extension(&subject, &[])?,
        ];
        if let Some(id) = id {
            extensions.push((false, &SubjectKeyIdentifier(id)).to_extension(&subject, &[])?);
        }
        if let Some(id) = issuer_id {
            extensions.push(authority_id(&subject, id)?);
        }
        Ok(Self { serial: serial()?, subject, extensions, signed_with: None })
    }
}

fn authority_id(subject: &Name, id: OctetString) -> Result<Extension, PkiError> {
    Ok((false, &AuthorityKeyIdentifier { key_identifier: Some(id), ..Default::default() })
        .to_extension(subject, &[])?)
}

/// Always 16 bytes once encoded, so that sizes repeat from run to run.
fn serial() -> Result<SerialNumber, PkiError> {
    Ok(SerialNumber::new(&[&[0x40], random(15)?.as_bytes()].concat())?)
}

fn random(length: usize) -> Result<OctetString, PkiError> {
    let mut bytes = vec![0; length];
    openssl::rand::rand_bytes(&mut bytes)?;
    Ok(OctetString::new(bytes)?)
}
