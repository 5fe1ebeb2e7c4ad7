//! Has GCC read OpenSSL's large public headers once, in place of once for each of several hundred files.

use std::fs::{self, OpenOptions};
use std::io::Write;
use std::path::Path;

/// The target that makes the precompiled header. It needs the headers that `build_generated` makes.
pub const TARGET: &str = "pqshake.h.gch";

const HEADER: &str = "\
#ifndef __ASSEMBLER__
#define OPENSSL_SUPPRESS_DEPRECATED
#include <openssl/asn1t.h>
#include <openssl/core_dispatch.h>
#include <openssl/core_names.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>
#endif
";

/// The folders whose files read most of those headers. None of their files sets a macro such as `_GNU_SOURCE`, which
/// would have to come before the first header.
const FOLDERS: &str = "crypto/asn1 crypto/ct crypto/dh crypto/dsa crypto/ec crypto/encode_decode crypto/evp crypto/ocsp \
    crypto/pem crypto/pkcs12 crypto/pkcs7 crypto/rsa crypto/store crypto/x509 ssl providers/common \
    providers/implementations/ciphers providers/implementations/digests providers/implementations/encode_decode \
    providers/implementations/kdfs providers/implementations/kem providers/implementations/keymgmt \
    providers/implementations/signature";

/// Adds the header and its rules to a source tree that has been configured.
pub fn add_to(source: &Path) {
    fs::write(source.join("pqshake.h"), HEADER).expect("the folder is ours");
    let mut rules =
        format!("\n{TARGET}:\n\t$(CC) -I. -Iinclude $(LIB_CFLAGS) $(LIB_CPPFLAGS) -x c-header pqshake.h -o $@\n");
    for folder in FOLDERS.split(' ') {
        rules += &format!("{folder}/%.o: LIB_CFLAGS += -include pqshake.h\n");
    }
    let mut makefile = OpenOptions::new().append(true).open(source.join("Makefile")).expect("Configure wrote it");
    makefile.write_all(rules.as_bytes()).expect("the folder is ours");
}
