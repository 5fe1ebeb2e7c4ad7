//! Certificates and keys that other libraries made.

use std::fs;

use crate::outside;
use crate::support::{Folder, assert_says, number};

#[test]
fn every_file_is_described_and_every_key_is_measured_or_named_as_unknown() {
    let Some(corpus) = outside::corpus() else { return };
    let folder = Folder::new();
    std::os::unix::fs::symlink(corpus.join("certs"), folder.path("certs")).unwrap();
    let entries = |path: &str| {
        let names = fs::read_dir(folder.path(path)).into_iter().flatten();
        names.map(|entry| format!("{path}/{}", entry.unwrap().file_name().display())).collect::<Vec<_>>()
    };
    let files: Vec<_> = entries("certs").iter().flat_map(|maker| entries(maker)).collect();
    let mut forms = Vec::new();

    for file in &files {
        let shown = folder.results(&format!("certs show {file}"));
        assert_eq!(shown.len(), 1, "{file}");
        if !file.ends_with("_priv.der") {
            let rebuilt = folder.results(&format!("run --like {file} --kex X25519 --sig Ed25519 --samples 1"));
            assert_eq!(rebuilt[0]["status"], "ok", "{file}");
            if shown[0]["known_algorithm"] == false {
                assert_says(folder.refusal(&format!("run --cert {file}")), "unknown algorithm");
            }
            continue;
        }
        let (stem, form) = file.split_once('_').unwrap();
        let words = format!("run --kex X25519 --samples 1 --timeout 5min --cert {stem}_ta.der --key {file}");
        if shown[0]["algorithm"].as_str().unwrap().starts_with("unknown") {
            assert_says(folder.refusal(&words), "unknown algorithm");
        } else {
            let result = &folder.results(&words)[0];
            assert_eq!((&result["sig"], number(result, "samples")), (&shown[0]["algorithm"], 1.0), "{file}");
            forms.push(form);
        }
    }
    for form in ["seed_priv.der", "expandedkey_priv.der", "both_priv.der", "priv.der"] {
        assert!(forms.contains(&form), "no {form} was measured");
    }
}

#[test]
fn bouncy_castles_falcon_certificates_verify_until_they_are_changed() {
    let Some(corpus) = outside::corpus() else { return };
    for (stem, name) in [("falcon-512-1.3.9999.3.11", "Falcon-512"), ("falcon-1024-1.3.9999.3.14", "Falcon-1024")] {
        let (folder, read) =
            (Folder::new(), |end| fs::read(corpus.join(format!("certs/bc/{stem}_{end}.der"))).unwrap());
        let (mut certificate, words) = (read("ta"), "run --cert cert --key key --impl portable,optimized --samples 1");
        folder.write("key", read("priv"));
        folder.write("cert", &certificate);
        assert!(folder.results(words).iter().all(|result| result["sig"] == name && result["status"] == "ok"));

        let place = certificate.len() - 100;
        certificate[place] ^= 1;
        folder.write("cert", &certificate);
        let ran = folder.pqshake(words);
        assert_ne!(ran.status, Some(0));
        assert_says(ran.err, "signature");
    }
}
