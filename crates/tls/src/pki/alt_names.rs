//! The hosts that a certificate is valid for, and why clients may match none of them.

use std::net::IpAddr;

use x509_cert::ext::pkix::SubjectAltName;
use x509_cert::ext::pkix::name::GeneralName;

use super::Certificate;

/// An entry of the subjectAltName.
enum AltName {
    Dns(String),
    Ip(IpAddr),
}

impl AltName {
    fn of(name: &GeneralName) -> Option<Self> {
        match name {
            GeneralName::DnsName(name) => Some(Self::Dns(name.to_string())),
            GeneralName::IpAddress(bytes) => {
                let bytes = bytes.as_bytes();
                let address = <[u8; 4]>::try_from(bytes)
                    .map(IpAddr::from)
                    .or_else(|_| <[u8; 16]>::try_from(bytes).map(IpAddr::from));
                address.ok().map(Self::Ip)
            }
            _ => None,
        }
    }

    /// A host that this entry matches, if it is well formed. A wildcard gives its `www` host.
    fn host(self) -> Option<String> {
        match self {
            Self::Ip(address) => Some(address.to_string()),
            Self::Dns(name) => match name.strip_prefix("*.") {
                Some(domain) => (domain.contains('.') && is_host_name(domain)).then(|| format!("www.{domain}")),
                None => is_host_name(&name).then_some(name),
            },
        }
    }

    fn address_written_as_a_name(self) -> Option<IpAddr> {
        if let Self::Dns(name) = self { name.parse().ok() } else { None }
    }
}

/// Whether every stack accepts this as a host name. An IP address is not one.
fn is_host_name(name: &str) -> bool {
    rustls::pki_types::DnsName::try_from(name).is_ok() && !name.contains('_') && !name.ends_with('.')
}

impl Certificate {
    fn alt_names(&self) -> impl Iterator<Item = AltName> {
        let names = match self.fields().get_extension() {
            Ok(Some((_, SubjectAltName(names)))) => names,
            _ => Vec::new(),
        };
        names.into_iter().filter_map(|name| AltName::of(&name))
    }

    /// Its host names and addresses, as it writes them.
    pub(super) fn names(&self) -> Vec<String> {
        let text = |name| match name {
            AltName::Dns(name) => name,
            AltName::Ip(address) => address.to_string(),
        };
        self.alt_names().map(text).collect()
    }

    /// A name that it is valid for: `localhost` if that is one.
    pub(crate) fn host(&self) -> Option<String> {
        let hosts: Vec<_> = self.alt_names().filter_map(AltName::host).collect();
        hosts.iter().find(|name| name.eq_ignore_ascii_case("localhost")).or(hosts.first()).cloned()
    }

    /// The mistake in the certificate that keeps clients from matching `wanted`, with the way to mend it. If it is
    /// valid for no host at all, `wanted` does not matter. `None` means that it is simply for other hosts.
    pub(crate) fn naming_mistake(&self, wanted: &str) -> Option<String> {
        let host = self.host();
        let matters = |name: &str| host.is_none() || name.eq_ignore_ascii_case(wanted);
        let mut addresses = self.alt_names().filter_map(AltName::address_written_as_a_name);
        let common_name = self.fields().subject().common_name().ok().flatten().map(|name| name.value().into_owned());

        let mistake = if let Some(address) = addresses.find(|address| matters(&address.to_string())) {
            format!(
                "lists the address {address} as a DNS name, which clients do not match with an address; reissue it \
                 with subjectAltName=IP:{address}"
            )
        } else if let Some(name) = common_name.filter(|name| matters(name)) {
            let entry = match name.parse::<IpAddr>() {
                Ok(address) => format!("IP:{address}"),
                Err(_) if is_host_name(name.trim_start_matches("*.")) => format!("DNS:{name}"),
                Err(_) => "DNS:HOST".into(),
            };
            let lack = if host.is_none() { "names no host in its subjectAltName" } else { "lacks that subjectAltName" };
            format!("{lack}, and clients ignore its common name (CN) {name:?}; reissue it with subjectAltName={entry}")
        } else if host.is_none() {
            "names no host in its subjectAltName; reissue it with subjectAltName=DNS:HOST".into()
        } else {
            return None;
        };
        Some(match host {
            Some(host) => format!("{mistake}, or add --server-name {host}"),
            None => mistake,
        })
    }
}
