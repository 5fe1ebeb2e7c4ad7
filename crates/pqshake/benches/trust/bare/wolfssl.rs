//! A loop that only calls wolfSSL's C functions.
#![allow(unsafe_code)]

use std::ffi::{CString, c_char, c_int, c_void};
use std::io::{Read, Write};
use std::slice;
use std::time::Instant;

use pqshake_catalogue::{Kex, Sig};
use pqshake_wolf::ffi::*;

use super::Handshake;
use crate::pipes::{Pipes, Wire};
use crate::support::Folder;

unsafe extern "C" {
    fn wolfSSL_CTX_use_certificate_chain_file(context: Object, file: *const c_char) -> c_int;
    fn wolfSSL_CTX_use_PrivateKey_file(context: Object, file: *const c_char, format: c_int) -> c_int;
    fn wolfSSL_CTX_load_verify_locations(context: Object, file: *const c_char, folder: *const c_char) -> c_int;
}

const PEM: c_int = 1;

pub fn prepare(folder: &Folder, kex: &Kex, _: &Sig) -> Handshake {
    let path = |name| CString::new(folder.path(name).to_str().unwrap()).unwrap();
    let group = kex.about.code_point;
    // SAFETY: all arguments live through their calls, and the contexts are never freed.
    let contexts = unsafe {
        wolfSSL_Init();
        let [client, server] = [wolfTLSv1_3_client_method(), wolfTLSv1_3_server_method()].map(|method| {
            let context = wolfSSL_CTX_new(method);
            wolfSSL_CTX_SetIORecv(context, receive);
            wolfSSL_CTX_SetIOSend(context, send);
            assert_eq!(wolfSSL_CTX_set_groups(context, &group.into(), 1), SUCCESS);
            assert_eq!(wolfSSL_CTX_set_cipher_list(context, c"TLS_AES_256_GCM_SHA384".as_ptr()), SUCCESS);
            context
        });
        wolfSSL_CTX_load_verify_locations(client, path("ca.pem").as_ptr(), std::ptr::null());
        wolfSSL_CTX_use_certificate_chain_file(server, path("chain.pem").as_ptr());
        wolfSSL_CTX_use_PrivateKey_file(server, path("key.pem").as_ptr(), PEM);
        [client, server]
    };
    // SAFETY: the pipes outlive the connections, which are freed once.
    Box::new(move || unsafe {
        let wire = Wire::default();
        let (mut ends, start) = (wire.ends(), Instant::now());
        let [client, server] = [0, 1].map(|side| {
            let (connection, pipes) = (wolfSSL_new(contexts[side]), (&raw mut ends[side]).cast());
            wolfSSL_SetIOReadCtx(connection, pipes);
            wolfSSL_SetIOWriteCtx(connection, pipes);
            connection
        });
        wolfSSL_check_domain_name(client, c"localhost".as_ptr());
        wolfSSL_UseKeyShare(client, group);
        assert!(wolfSSL_negotiate(client) != SUCCESS && wolfSSL_negotiate(server) != SUCCESS);
        assert_eq!(wolfSSL_negotiate(client), SUCCESS);
        let time = start.elapsed();
        assert_eq!(wolfSSL_negotiate(server), SUCCESS);
        wolfSSL_free(client);
        wolfSSL_free(server);
        time
    })
}

unsafe extern "C" fn receive(_: Object, buffer: *mut u8, room: c_int, pipes: *mut c_void) -> c_int {
    // SAFETY: wolfSSL passes the pipes that it was given, and a buffer with that room.
    let read = unsafe { (*pipes.cast::<Pipes>()).read(slice::from_raw_parts_mut(buffer, room as usize)) };
    read.map_or(IO_BLOCKED, |length| length as c_int)
}

unsafe extern "C" fn send(_: Object, bytes: *mut u8, length: c_int, pipes: *mut c_void) -> c_int {
    // SAFETY: as above.
    let written = unsafe { (*pipes.cast::<Pipes>()).write(slice::from_raw_parts(bytes, length as usize)) };
    written.map_or(IO_FAILED, |length| length as c_int)
}
