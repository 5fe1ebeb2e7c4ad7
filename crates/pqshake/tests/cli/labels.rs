//! What the catalogue's labels mean for `--level`, and that OpenSSL agrees with them.

use pqshake_catalogue::{Catalogue, Source};

use crate::outside;
use crate::support::{Folder, Ran, rows};

#[test]
fn ml_dsa_44_pairs_at_level_1() {
    let folder = Folder::new();
    let plan = folder.results("run --level 1 --kex ML-KEM-512,ML-KEM-768 --sig ML-DSA-44,ML-DSA-65 --dry-run");
    assert_eq!(rows(&plan, &["kex", "sig"]), ["ML-KEM-512 ML-DSA-44"]);
    let plan = folder.results("primitives ML-DSA-44 ML-DSA-65 --level 1 --stack openssl --samples 2");
    assert!(!plan.is_empty() && plan.iter().all(|result| result["algorithm"] == "ML-DSA-44"), "{plan:#?}");
}

#[test]
fn openssls_command_has_each_standard_signature_scheme_from_the_version_that_the_catalogue_gives() {
    let (Some(openssl), Some(web)) = (outside::openssl(), outside::web()) else { return };
    let numbers = |version: &str| Vec::from_iter(version.split('.').take(2).map(|part| part.parse::<u32>().unwrap()));
    for program in [openssl, web.join("bin/openssl")] {
        let ask = |words| Ran::of(&mut Folder::new().command(&program, words)).exits(0).out;
        let (version, schemes) = (ask("version"), ask("list -tls-signature-algorithms"));
        let version = numbers(version.split(' ').nth(1).unwrap());
        for sig in Catalogue::builtin().signatures.iter().filter(|sig| matches!(sig.about.source, Source::Stack(_))) {
            let is_listed = schemes.trim().split(':').any(|scheme| scheme == sig.about.tls_name);
            let is_expected = version >= numbers(sig.about.min_openssl_version());
            assert_eq!(is_listed, is_expected, "{} in OpenSSL {version:?}", sig.about.name);
        }
    }
}
