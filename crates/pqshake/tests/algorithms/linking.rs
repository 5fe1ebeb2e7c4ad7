//! Where two C libraries define one symbol, the link succeeds and calls run the wrong code.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use object::read::archive::ArchiveFile;
use object::{Object, ObjectSymbol};

use crate::outside;

/// The static libraries that build scripts told Cargo to link, by package and file name. Of several
/// builds of one, the newest counts.
fn archives() -> BTreeMap<String, PathBuf> {
    let builds = std::env::current_exe().unwrap().parent().unwrap().with_file_name("build");
    let mut outputs: Vec<_> = fs::read_dir(builds).unwrap().map(|entry| entry.unwrap().path().join("output")).collect();
    outputs.sort_by_key(|output| output.metadata().and_then(|metadata| metadata.modified()).ok());
    let mut all = BTreeMap::new();
    for output in outputs {
        let (text, build) = (fs::read_to_string(&output).unwrap_or_default(), output.parent().unwrap());
        let package = build.file_name().unwrap().to_str().unwrap().rsplit_once('-').unwrap().0;
        let values =
            |key| text.lines().filter(move |line| line.contains(key)).filter_map(|line| line.rsplit('=').next());
        for name in values("rustc-link-lib=static") {
            let mut files = values("rustc-link-search").map(|folder| Path::new(folder).join(format!("lib{name}.a")));
            all.extend(files.find(|file| file.exists()).map(|file| (format!("{package}/{name}"), file)));
        }
    }
    all
}

fn defined_in(archive: &Path) -> BTreeSet<String> {
    let (bytes, mut names) = (fs::read(archive).unwrap(), BTreeSet::new());
    for member in ArchiveFile::parse(&*bytes).unwrap().members() {
        let file = object::File::parse(member.unwrap().data(&*bytes).unwrap()).unwrap();
        let strong = file.symbols().filter(|symbol| symbol.is_global() && !symbol.is_undefined() && !symbol.is_weak());
        names.extend(strong.map(|symbol| symbol.name().unwrap().to_owned()));
    }
    names
}

#[test]
fn no_two_linked_libraries_define_the_same_symbol() {
    let mut owners = BTreeMap::<String, Vec<String>>::new();
    for (library, file) in archives() {
        defined_in(&file).into_iter().for_each(|name| owners.entry(name).or_default().push(library.clone()));
    }
    for known in ["shake256", "PQCLEAN_KYBER512_CLEAN_crypto_kem_enc", "portable_OQS_KEM_sike_p434_encaps"] {
        assert!(owners.contains_key(known), "the library with {known} was not found");
    }
    owners.retain(|_, libraries| libraries.len() > 1);
    assert!(owners.is_empty(), "{owners:#?}");
}

#[test]
fn the_module_neither_holds_nor_links_a_libcrypto() {
    let bytes = fs::read(outside::module()).unwrap();
    let module = object::File::parse(&*bytes).unwrap();
    assert!(module.dynamic_symbols().any(|symbol| symbol.name() == Ok("OSSL_provider_init")));
    let mut names = module.symbols().chain(module.dynamic_symbols()).map(|symbol| symbol.name().unwrap());
    assert_eq!(names.find(|name| name.starts_with("EVP_") || name.starts_with("OPENSSL_")), None);
}
