//! Encapsulation and signing: provider-kem(7) and provider-signature(7).

use std::ffi::{CStr, c_char, c_int};

use super::Provider;
use crate::abi::{Dispatch, Param, Value, dispatch, input, output};
use crate::algorithm::{Key, Material, Scheme};
use crate::encoding;

pub(super) const KEM: &[Dispatch] = dispatch![
    OSSL_FUNC_KEM_NEWCTX => new,
    OSSL_FUNC_KEM_FREECTX => free,
    OSSL_FUNC_KEM_DUPCTX => copy,
    OSSL_FUNC_KEM_ENCAPSULATE_INIT => begin,
    OSSL_FUNC_KEM_ENCAPSULATE => encapsulate,
    OSSL_FUNC_KEM_DECAPSULATE_INIT => begin,
    OSSL_FUNC_KEM_DECAPSULATE => decapsulate,
];

pub(super) const SIGNATURE: &[Dispatch] = dispatch![
    OSSL_FUNC_SIGNATURE_NEWCTX => new,
    OSSL_FUNC_SIGNATURE_FREECTX => free,
    OSSL_FUNC_SIGNATURE_DUPCTX => copy,
    OSSL_FUNC_SIGNATURE_DIGEST_SIGN_INIT => begin_whole,
    OSSL_FUNC_SIGNATURE_DIGEST_SIGN => sign,
    OSSL_FUNC_SIGNATURE_DIGEST_VERIFY_INIT => begin_whole,
    OSSL_FUNC_SIGNATURE_DIGEST_VERIFY => verify,
    OSSL_FUNC_SIGNATURE_GET_CTX_PARAMS => get,
    OSSL_FUNC_SIGNATURE_GETTABLE_CTX_PARAMS => gettable,
];

/// OpenSSL keeps the key for as long as the operation lasts.
#[derive(Clone, Default)]
struct Operation<'key>(Option<&'key Key>);

extern "C" fn new<'key>(_: &Provider, _: *const c_char) -> Box<Operation<'key>> {
    Box::default()
}

extern "C" fn free(_: Option<Box<Operation>>) {}

extern "C" fn copy<'key>(operation: &Operation<'key>) -> Box<Operation<'key>> {
    Box::new(operation.clone())
}

/// Without a key, the operation goes on with the one that it has.
extern "C" fn begin<'key>(operation: &mut Operation<'key>, key: Option<&'key Key>, _: *const Param) -> c_int {
    operation.0 = key.or(operation.0);
    operation.0.is_some().into()
}

/// The schemes take the whole message, so no digest may be named.
unsafe extern "C" fn begin_whole<'key>(
    operation: &mut Operation<'key>,
    digest: *const c_char,
    key: Option<&'key Key>,
    params: *const Param,
) -> c_int {
    // SAFETY: it is null or a string.
    if digest.is_null() || unsafe { *digest } == 0 { begin(operation, key, params) } else { 0 }
}

/// Each of these answers a call without a buffer with the size that it needs.
unsafe extern "C" fn encapsulate(
    operation: &Operation,
    ciphertext: *mut u8,
    ciphertext_bytes: Option<&mut usize>,
    secret: *mut u8,
    secret_bytes: Option<&mut usize>,
) -> c_int {
    let Some((key, Scheme::Kem(kex, built))) = operation.0.map(|key| (key, &key.provided.scheme)) else { return 0 };
    if ciphertext.is_null() {
        for (place, bytes) in [(ciphertext_bytes, kex.server_share_bytes), (secret_bytes, kex.secret_bytes)] {
            if let Some(place) = place {
                *place = bytes as usize;
            }
        }
        return 1;
    }
    let made = key.public().and_then(|public| built.scheme.encapsulate(public).ok());
    let (Some(made), Some(ciphertext_bytes), Some(secret_bytes)) = (made, ciphertext_bytes, secret_bytes) else {
        return 0;
    };
    // SAFETY: each length holds the room in its buffer.
    unsafe {
        output(&made.ciphertext, ciphertext, *ciphertext_bytes, ciphertext_bytes)
            && output(&made.secret, secret, *secret_bytes, secret_bytes)
    }
    .into()
}

unsafe extern "C" fn decapsulate(
    operation: &Operation,
    secret: *mut u8,
    secret_bytes: &mut usize,
    ciphertext: *const u8,
    ciphertext_bytes: usize,
) -> c_int {
    let Some((Material::Kem(key), Scheme::Kem(kex, _))) = operation.0.map(|key| (&key.material, &key.provided.scheme))
    else {
        return 0;
    };
    if secret.is_null() {
        *secret_bytes = kex.secret_bytes as usize;
        return 1;
    }
    // SAFETY: the ciphertext is as long as stated, and the secret's length holds the room in its buffer.
    unsafe {
        let found = key.decapsulate(input(ciphertext, ciphertext_bytes));
        found.is_ok_and(|found| output(&found, secret, *secret_bytes, secret_bytes)).into()
    }
}

unsafe extern "C" fn sign(
    operation: &Operation,
    signature: *mut u8,
    signature_bytes: &mut usize,
    room: usize,
    message: *const u8,
    message_bytes: usize,
) -> c_int {
    let Some(Key { provided, material: Material::Signing(key) }) = operation.0 else { return 0 };
    if signature.is_null() {
        *signature_bytes = provided.output_bytes() as usize;
        return 1;
    }
    // SAFETY: the message and the room are as stated.
    unsafe {
        key.sign(input(message, message_bytes)).is_ok_and(|made| output(&made, signature, room, signature_bytes)).into()
    }
}

unsafe extern "C" fn verify(
    operation: &Operation,
    signature: *const u8,
    signature_bytes: usize,
    message: *const u8,
    message_bytes: usize,
) -> c_int {
    let Some((Some(public), Scheme::Signature(_, built))) = operation.0.map(|key| (key.public(), &key.provided.scheme))
    else {
        return 0;
    };
    // SAFETY: both are as long as stated.
    unsafe {
        built.scheme.verify(public, input(message, message_bytes), input(signature, signature_bytes)).is_ok().into()
    }
}

const IDENTIFIER: &CStr = c"algorithm-id";

unsafe extern "C" fn get(operation: &Operation, request: *mut Param) -> c_int {
    let identifier = operation.0.and_then(|key| encoding::signature_identifier(key.provided));
    // SAFETY: it is a request.
    unsafe { Param::answer(request, |name| identifier.as_deref().filter(|_| name == IDENTIFIER).map(Value::Bytes)) }
}

extern "C" fn gettable() -> *const Param<'static> {
    const { &[Param::bytes(IDENTIFIER, &[]), Param::END] }.as_ptr()
}
