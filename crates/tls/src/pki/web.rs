//! The template of `--like web`: the names and extensions that public certificate authorities issue.
//!
//! It has what the CA/Browser Forum's Baseline Requirements ask of a domain-validated chain. Every name in it is
//! reserved for examples.

use std::net::{IpAddr, Ipv4Addr};

use x509_cert::der::Any;
use x509_cert::der::asn1::Ia5String;
use x509_cert::der::oid::db::rfc5280::{ID_AD_CA_ISSUERS, ID_AD_OCSP, ID_QT_CPS};
use x509_cert::der::oid::{AssociatedOid, ObjectIdentifier};
use x509_cert::ext::pkix::certpolicy::{PolicyInformation, PolicyQualifierInfo};
use x509_cert::ext::pkix::crl::dp::DistributionPoint;
use x509_cert::ext::pkix::name::{DistributionPointName, GeneralName};
use x509_cert::ext::pkix::{
    AccessDescription, AuthorityInfoAccessSyntax, CertificatePolicies, CrlDistributionPoints, SubjectAltName,
};
use x509_cert::ext::{Extension, ToExtension};
use x509_cert::name::Name;

use super::template::server_and_client_usage;
use super::{ChainTemplate, PkiError};

/// The CA/Browser Forum's policy for domain validation.
const DOMAIN_VALIDATED: ObjectIdentifier = ObjectIdentifier::new_unwrap("2.23.140.1.2.1");
/// A policy of the authority's own, under the enterprise number that RFC 5612 reserves for examples.
const OWN_POLICY: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.3.6.1.4.1.32473.1.2.2.7");

const ORGANISATION: &str = "O=Example Trust Services,C=US";
const HOSTS: [&str; 3] = ["localhost", "www.example.com", "example.com"];

impl ChainTemplate {
    /// A chain for `localhost` with the names and extensions of a typical public one, apart from the SCTs.
    pub fn web(intermediates: usize) -> Result<Self, PkiError> {
        let mut template = Self::minimal(intermediates)?;
        let root = template.depth() - 1;
        let authority = |position: usize| match position {
            _ if position == root => "Example Public Server Authentication Root R1".into(),
            _ => format!("Example Public Server Authentication CA DV {position}"),
        };
        for (position, certificate) in template.certificates.iter_mut().enumerate() {
            let subject: Name = match position {
                0 => format!("CN={}", HOSTS[1]).parse()?,
                _ => format!("CN={},{ORGANISATION}", authority(position)).parse()?,
            };
            if position == 0 {
                certificate.extensions.retain(|extension| extension.extn_id != SubjectAltName::OID);
                certificate.extensions.push(host_names(&subject)?);
            } else if position < root {
                certificate.extensions.push(server_and_client_usage(&subject)?);
            }
            if position < root {
                let file_name = authority(position + 1).replace(' ', "");
                certificate.extensions.extend(links_to_the_issuer(&subject, &file_name)?);
            }
            certificate.subject = subject;
        }
        template.assumptions.push("the chain has the names and extensions of a typical public one".into());
        Ok(template)
    }
}

fn host_names(subject: &Name) -> Result<Extension, PkiError> {
    let mut names = HOSTS
        .iter()
        .map(|&host| Ok(GeneralName::DnsName(Ia5String::new(host)?)))
        .collect::<Result<Vec<_>, PkiError>>()?;
    names.push(IpAddr::from(Ipv4Addr::LOCALHOST).into());
    Ok((false, &SubjectAltName(names)).to_extension(subject, &[])?)
}

/// The policies under which a certificate was issued, and where to fetch its issuer, its CRL and its OCSP response.
fn links_to_the_issuer(subject: &Name, file_name: &str) -> Result<[Extension; 3], PkiError> {
    let url = |text: &str| Ia5String::new(text).map(GeneralName::UniformResourceIdentifier);
    let statement = PolicyQualifierInfo {
        policy_qualifier_id: ID_QT_CPS,
        qualifier: Some(Any::encode_from(&Ia5String::new("https://trust.example/repository/cps")?)?),
    };
    let policies = CertificatePolicies(vec![
        PolicyInformation { policy_identifier: OWN_POLICY, policy_qualifiers: Some(vec![statement]) },
        PolicyInformation { policy_identifier: DOMAIN_VALIDATED, policy_qualifiers: None },
    ]);
    let access = AuthorityInfoAccessSyntax(vec![
        AccessDescription {
            access_method: ID_AD_CA_ISSUERS,
            access_location: url(&format!("http://crt.trust.example/{file_name}.crt"))?,
        },
        AccessDescription { access_method: ID_AD_OCSP, access_location: url("http://ocsp.trust.example")? },
    ]);
    let list = DistributionPointName::FullName(vec![url(&format!("http://crl.trust.example/{file_name}.crl"))?]);
    let revocation = CrlDistributionPoints(vec![DistributionPoint {
        distribution_point: Some(list),
        reasons: None,
        crl_issuer: None,
    }]);
    Ok([
        (false, &policies).to_extension(subject, &[])?,
        (false, &access).to_extension(subject, &[])?,
        (false, &revocation).to_extension(subject, &[])?,
    ])
}
