//! The functions that OpenSSL calls. They rely on provider(7) for the validity of pointers, and treat the bytes behind
//! them as untrusted.

#![allow(unsafe_code)]

mod capabilities;
mod codec;
mod keys;
mod operations;

use std::cell::Cell;
use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::mem::transmute;
use std::ptr::null;

use crate::ProvidedAlgorithm;
use crate::abi::{Dispatch, Param, Value, dispatch};
use crate::algorithm::Scheme;
use crate::constants::{
    OSSL_FUNC_BIO_READ_EX, OSSL_FUNC_BIO_WRITE_EX, OSSL_FUNC_CORE_OBJ_ADD_SIGID, OSSL_FUNC_CORE_OBJ_CREATE,
    OSSL_OP_DECODER, OSSL_OP_ENCODER, OSSL_OP_KEM, OSSL_OP_KEYMGMT, OSSL_OP_SIGNATURE,
};

/// The name under which the provider is built in.
pub const BUILT_IN_NAME: &CStr = c"pqshake";

type Transfer = unsafe extern "C" fn(stream: *mut c_void, data: *mut u8, length: usize, done: *mut usize) -> c_int;

/// The provider's state in one library context. It is never freed, because keys point into it.
struct Provider {
    algorithms: &'static [ProvidedAlgorithm],
    operations: Vec<(c_int, Vec<Entry>)>,
    read: Transfer,
    write: Transfer,
}

/// `OSSL_ALGORITHM`.
#[repr(C)]
struct Entry {
    names: *const c_char,
    properties: *const c_char,
    functions: *const Dispatch,
    description: *const c_char,
}

thread_local! {
    /// OpenSSL passes no arguments to a provider that is built in.
    static NEXT_ALGORITHMS: Cell<&'static [ProvidedAlgorithm]> = const { Cell::new(&[]) };
}

/// Calls `load`, and gives these algorithms to the provider that it starts through [`start_built_in`].
pub fn with_algorithms<T>(algorithms: &'static [ProvidedAlgorithm], load: impl FnOnce() -> T) -> T {
    NEXT_ALGORITHMS.set(algorithms);
    load()
}

/// The entry point of the built-in provider, for `OSSL_PROVIDER_add_builtin`.
///
/// # Safety
/// Only libcrypto may call it.
pub unsafe extern "C" fn start_built_in(
    handle: *const c_void,
    core: *const Dispatch,
    table: *mut *const Dispatch,
    context: *mut *const c_void,
) -> c_int {
    // SAFETY: the caller's promise.
    unsafe { start(NEXT_ALGORITHMS.take(), handle, core, table, context) }
}

/// # Safety
/// The pointers are those that libcrypto passes to a provider as it starts.
pub(crate) unsafe fn start(
    algorithms: &'static [ProvidedAlgorithm],
    handle: *const c_void,
    core: *const Dispatch,
    table: *mut *const Dispatch,
    context: *mut *const c_void,
) -> c_int {
    type Register = unsafe extern "C" fn(*const c_void, *const c_char, *const c_char, *const c_char) -> c_int;
    const FUNCTIONS: &[Dispatch] = dispatch![
        OSSL_FUNC_PROVIDER_GET_PARAMS => describe,
        OSSL_FUNC_PROVIDER_QUERY_OPERATION => query,
        OSSL_FUNC_PROVIDER_GET_CAPABILITIES => capabilities::list,
    ];

    // SAFETY: these numbers have these types in core_dispatch.h, and the strings live through the calls.
    unsafe {
        let wanted =
            [OSSL_FUNC_CORE_OBJ_ADD_SIGID, OSSL_FUNC_CORE_OBJ_CREATE, OSSL_FUNC_BIO_READ_EX, OSSL_FUNC_BIO_WRITE_EX];
        let [Some(pair), Some(create), Some(read), Some(write)] = wanted.map(|id| Dispatch::find(core, id)) else {
            return 0;
        };
        let [pair, create] = [pair, create].map(|function| transmute::<*const (), Register>(function));
        for (name, sig) in algorithms.iter().filter_map(|provided| Some((provided.name.as_ptr(), provided.sig()?))) {
            // An OID that has another name already leaves this one algorithm unusable, as a trial shows.
            create(handle, c_string(&sig.oid).as_ptr(), name, name);
            pair(handle, name, c"".as_ptr(), name);
        }
        let [read, write] = [read, write].map(|function| transmute::<*const (), Transfer>(function));
        *context =
            Box::into_raw(Box::new(Provider { algorithms, operations: operations(algorithms), read, write })).cast();
        *table = FUNCTIONS.as_ptr();
    }
    1
}

fn c_string(text: &str) -> CString {
    CString::new(text).expect("the catalogue holds no NUL")
}

fn operations(algorithms: &[ProvidedAlgorithm]) -> Vec<(c_int, Vec<Entry>)> {
    const PLAIN: &CStr = c"provider=pqshake";
    let mut all = Vec::new();
    for (index, provided) in algorithms.iter().enumerate() {
        let mut names = vec![provided.about().tls_name.as_str()];
        names.extend(provided.sig().map(|sig| sig.oid.as_str()));
        let names = c_string(&names.join(":")).into_raw();
        let mut add = |operation, properties: &'static CStr, functions: &'static [Dispatch]| {
            all.push((operation, names, properties.as_ptr(), functions.as_ptr()));
        };
        add(OSSL_OP_KEYMGMT, PLAIN, keys::functions(index));
        match provided.scheme {
            Scheme::Kem(..) => add(OSSL_OP_KEM, PLAIN, operations::KEM),
            Scheme::Signature(..) => {
                add(OSSL_OP_SIGNATURE, PLAIN, operations::SIGNATURE);
                for &(properties, functions) in codec::DECODERS {
                    add(OSSL_OP_DECODER, properties, functions);
                }
                for &(properties, functions) in codec::ENCODERS {
                    add(OSSL_OP_ENCODER, properties, functions);
                }
            }
        }
    }
    let table = |operation| {
        let own = all.iter().filter(|(own, ..)| *own == operation);
        let entries =
            own.map(|&(_, names, properties, functions)| Entry { names, properties, functions, description: null() });
        let end = Entry { names: null(), properties: null(), functions: null(), description: null() };
        (operation, entries.chain([end]).collect())
    };
    [OSSL_OP_KEYMGMT, OSSL_OP_SIGNATURE, OSSL_OP_KEM, OSSL_OP_ENCODER, OSSL_OP_DECODER].map(table).into()
}

extern "C" fn query(provider: &Provider, operation: c_int, uncached: &mut c_int) -> *const Entry {
    *uncached = 0;
    provider.operations.iter().find(|(own, _)| *own == operation).map_or(null(), |(_, entries)| entries.as_ptr())
}

unsafe extern "C" fn describe(_: &Provider, request: *mut Param) -> c_int {
    let version = CStr::from_bytes_with_nul(concat!(env!("CARGO_PKG_VERSION"), "\0").as_bytes()).ok();
    let answer = |key: &CStr| match key.to_bytes() {
        b"name" => Some(Value::Text(c"pqshake (for measurement only)")),
        b"version" | b"buildinfo" => version.map(Value::Text),
        b"status" => Some(Value::Number(1)),
        _ => None,
    };
    // SAFETY: it is a request.
    unsafe { Param::answer(request, answer) }
}
