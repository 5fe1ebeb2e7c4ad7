//! `--like` on keys and signatures beyond the catalogue's: each is kept, or its substitute is named.

use serde_json::json;

use crate::openssl_lab::{LOCALHOST, Lab, P256};
use crate::support::assert_says;

const PSS: &str = "-sigopt rsa_padding_mode:pss -sigopt rsa_pss_saltlen:digest";

/// What OpenSSL prints of the algorithms of each certificate in these files.
fn algorithms(lab: &Lab, files: &[&str]) -> Vec<String> {
    let printed: String = files.iter().map(|file| lab.openssl(&format!("storeutl -noout -text {file}"))).collect();
    let is_wanted = |line: &&str| ["Algorithm", "Public-Key", "Salt", "OID"].iter().any(|word| line.contains(word));
    printed.lines().filter(is_wanted).map(|line| line.trim().into()).collect()
}

#[test]
fn rsa_keys_of_any_kind_and_size_and_their_signatures_are_rebuilt_as_they_are() {
    let restricted = "rsa-pss -pkeyopt rsa_pss_keygen_md:sha384 -pkeyopt rsa_pss_keygen_mgf1_md:sha384 \
                      -pkeyopt rsa_pss_keygen_saltlen:48";
    for ([root, intermediate, leaf], tiers) in [
        (["rsa-pss", restricted, "rsa-pss -sha384"], ["RSA-PSS-2048", "RSA-PSS-2048-SHA384", "RSA-PSS-2048"]),
        (
            ["rsa:2560", &format!("rsa:1024 -sha512 {PSS}"), &format!("{restricted} -sha384")],
            ["RSA-PSS-2048-SHA384", "RSA-1024", "RSA-2560"],
        ),
    ] {
        let Some(lab) = Lab::new() else { return };
        lab.authority("root", root, None);
        lab.authority("ca", intermediate, Some("root"));
        lab.leaf("leaf", &format!("{leaf} {LOCALHOST}"), "ca");

        let rebuilt = lab.measure("--like leaf.pem ca.pem root.pem");
        assert_eq!(rebuilt["chain"]["tiers"], json!(tiers));
        assert!(!rebuilt["warnings"].to_string().contains("rebuilt"), "{rebuilt:#}");
        assert_eq!(rebuilt["bytes"], lab.measure("--cert leaf.pem ca.pem root.pem --key leaf.key")["bytes"]);
        assert_eq!(rebuilt["bytes"], lab.measure("--like leaf.pem ca.pem")["bytes"]);
        // `advise` gives the command for such a chain in this form.
        let [leaf, intermediate, root] = tiers;
        let named = format!("--like leaf.pem ca.pem --sig {leaf} --intermediate-sig {intermediate} --root-sig {root}");
        assert_eq!(rebuilt["bytes"], lab.measure(&named)["bytes"]);

        lab.folder
            .pqshake(
                "serve --like leaf.pem ca.pem root.pem --stack openssl --listen 127.0.0.1:0 --duration 1ms --out new",
            )
            .exits(0);
        assert_eq!(algorithms(&lab, &["new/chain.pem"]), algorithms(&lab, &["leaf.pem", "ca.pem"]));
        lab.openssl("verify -CAfile new/ca.pem -untrusted new/chain.pem new/chain.pem");
    }
}

#[test]
fn a_key_that_pqshake_cannot_make_gets_the_nearest_in_size_and_a_warning_in_any_tier() {
    let Some(lab) = Lab::new() else { return };
    lab.openssl("genpkey -genparam -algorithm DSA -pkeyopt dsa_paramgen_bits:2048 -out dsa.parameters");
    lab.authority("root", "dsa:dsa.parameters", None);
    lab.authority("ca", "ec -pkeyopt group:brainpoolP384r1", Some("root"));
    lab.leaf("leaf", &format!("ec -pkeyopt group:secp256k1 {LOCALHOST}"), "ca");

    let rebuilt = lab.measure("--like leaf.pem ca.pem root.pem");
    assert_eq!(rebuilt["chain"]["tiers"], json!(["ECDSA-P256", "ECDSA-P384", "RSA-2048"]));
    for (given, substitute) in
        [("secp256k1", "ECDSA-P256"), ("brainpoolP384r1", "ECDSA-P384"), ("dsaEncryption", "RSA-2048")]
    {
        let words = format!("({given}), which pqshake cannot make; the rebuilt chain has {substitute} in its place");
        assert_says(&rebuilt["warnings"], &words);
    }
    assert_says(&lab.measure("--like leaf.pem ca.pem")["warnings"], "(dsa_with_SHA256), which pqshake cannot make");

    let asked_for = lab.measure("--like leaf.pem ca.pem root.pem --sig ML-DSA-44");
    assert!(!asked_for["warnings"].to_string().contains("cannot make"), "{asked_for:#}");
}

#[test]
fn a_signature_that_pqshake_does_not_make_is_named_with_its_substitute() {
    let Some(lab) = Lab::new() else { return };
    lab.authority("root", "rsa:2048", None);
    lab.leaf("leaf", &format!("{P256} -sha1"), "root");
    let rebuilt = lab.measure("--like leaf.pem");
    assert_says(&rebuilt["warnings"], "(sha1WithRSAEncryption), in a form that pqshake does not make");
    assert_says(&rebuilt["warnings"], "is signed with RSA-2048 and SHA256");
    assert_says(&rebuilt["assumptions"], "the root was not given, so its key is taken to be RSA-2048");
}
