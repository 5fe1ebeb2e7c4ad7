//! The numbers that are copied from OpenSSL's headers, against the headers of the OpenSSL that is linked.

use std::io::Write;
use std::process::{Command, Stdio};

use pqshake_provider::constants::ALL;

/// What the C compiler says against these values, if anything.
fn objections(constants: &[(&str, i64)]) -> Option<String> {
    let headers = ["ssl", "ech", "crypto", "evp", "err", "pkcs12", "core_dispatch", "core_object"];
    let mut source = headers.map(|name| format!("#include <openssl/{name}.h>\n")).concat();
    for (name, value) in constants {
        source += &format!("_Static_assert({name} == {value}LL, \"{name} is not {value}\");\n");
    }
    let mut command = Command::new("cc");
    command.args(["-fsyntax-only", "-I", env!("LINKED_OPENSSL_HEADERS"), "-xc", "-"]);
    let mut compiler = command.stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    compiler.stdin.take().unwrap().write_all(source.as_bytes()).unwrap();
    let output = compiler.wait_with_output().unwrap();
    if output.status.success() { None } else { Some(String::from_utf8_lossy(&output.stderr).into_owned()) }
}

#[test]
fn every_constant_has_the_value_in_openssls_headers() {
    assert_eq!(objections(ALL), None);
}

#[test]
fn a_wrong_bit_is_noticed() {
    let said = objections(&[("SSL_OP_NO_RX_CERTIFICATE_COMPRESSION", 1 << 34)]).unwrap();
    assert!(said.contains("SSL_OP_NO_RX_CERTIFICATE_COMPRESSION is not 17179869184"), "{said}");
}
