//! Declarations of the functions that pqshake calls: wolfSSL's own, which its manual describes, and those of the C
//! files in `c/`.

use std::ffi::{c_char, c_int, c_long, c_short, c_uint, c_ulong, c_void};

/// A context, a connection or a session.
pub type Object = *mut c_void;

/// `WOLFSSL_SUCCESS`.
pub const SUCCESS: c_int = 1;
/// `WOLFSSL_FILETYPE_ASN1`.
pub const DER: c_int = 2;
/// `WOLFSSL_VERIFY_PEER | WOLFSSL_VERIFY_FAIL_IF_NO_PEER_CERT`.
pub const VERIFY_PEER_WITH_CHAIN: c_int = 1 | 2;

/// A callback that receives or sends bytes. Its last argument is the connection's read or write context.
pub type Io = unsafe extern "C" fn(Object, *mut u8, c_int, *mut c_void) -> c_int;
/// What an [`Io`] callback returns when the stream has failed or ended.
pub const IO_FAILED: c_int = -1;
/// What an [`Io`] callback returns when the stream would block.
pub const IO_BLOCKED: c_int = -2;

/// `struct key` in primitives.c.
#[repr(C)]
pub(crate) struct Key {
    pub family: c_int,
    pub parameter_set: c_int,
    pub inner: *mut c_void,
}

#[allow(missing_docs, reason = "wolfSSL's manual or the C file describes each")]
unsafe extern "C" {
    pub fn wolfSSL_Init() -> c_int;
    pub fn wolfSSL_lib_version() -> *const c_char;
    pub fn wolfSSL_ERR_reason_error_string(error: c_ulong) -> *const c_char;

    pub fn wolfTLSv1_3_client_method() -> Object;
    pub fn wolfTLSv1_3_server_method() -> Object;
    pub fn wolfSSL_CTX_new(method: Object) -> Object;
    pub fn wolfSSL_CTX_free(context: Object);
    pub fn wolfSSL_CTX_SetIORecv(context: Object, receive: Io);
    pub fn wolfSSL_CTX_SetIOSend(context: Object, send: Io);
    pub fn wolfSSL_CTX_only_dhe_psk(context: Object) -> c_int;
    pub fn wolfSSL_CTX_set_cipher_list(context: Object, list: *const c_char) -> c_int;
    pub fn wolfSSL_CTX_set_groups(context: Object, groups: *const c_int, count: c_int) -> c_int;
    pub fn wolfSSL_CTX_set_verify(
        context: Object,
        mode: c_int,
        callback: Option<unsafe extern "C" fn(c_int, Object) -> c_int>,
    );
    pub fn wolfSSL_CTX_SetMinRsaKey_Sz(context: Object, bits: c_short) -> c_int;
    pub fn wolfSSL_CTX_UseSNI(context: Object, kind: u8, name: *const u8, length: u16) -> c_int;
    pub fn wolfSSL_CTX_use_certificate_chain_buffer_format(
        context: Object,
        chain: *const u8,
        length: c_long,
        format: c_int,
    ) -> c_int;
    pub fn wolfSSL_CTX_use_PrivateKey_buffer(context: Object, key: *const u8, length: c_long, format: c_int) -> c_int;
    pub fn wolfSSL_CTX_load_verify_buffer_ex(
        context: Object,
        certificate: *const u8,
        length: c_long,
        format: c_int,
        is_chain: c_int,
        flags: u32,
    ) -> c_int;

    pub fn wolfSSL_new(context: Object) -> Object;
    pub fn wolfSSL_free(connection: Object);
    pub fn wolfSSL_SetIOReadCtx(connection: Object, argument: *mut c_void);
    pub fn wolfSSL_SetIOWriteCtx(connection: Object, argument: *mut c_void);
    pub fn wolfSSL_UseKeyShare(connection: Object, group: u16) -> c_int;
    pub fn wolfSSL_NoKeyShares(connection: Object) -> c_int;
    pub fn wolfSSL_SetCertCbCtx(connection: Object, argument: *mut c_void);
    pub fn wolfSSL_check_domain_name(connection: Object, name: *const c_char) -> c_int;
    pub fn wolfSSL_check_ip_address(connection: Object, address: *const c_char) -> c_int;
    pub fn wolfSSL_set_tls13_secret_cb(
        connection: Object,
        log: unsafe extern "C" fn(Object, c_int, *const u8, c_int, *mut c_void) -> c_int,
        argument: *mut c_void,
    ) -> c_int;
    pub fn wolfSSL_get_client_random(connection: Object, random: *mut u8, capacity: usize) -> usize;
    pub fn wolfSSL_UseALPN(connection: Object, list: *const u8, length: c_uint, options: u8) -> c_int;
    pub fn wolfSSL_ALPN_GetProtocol(connection: Object, name: &mut *const u8, length: &mut u16) -> c_int;
    pub fn wolfSSL_get_early_data_status(connection: Object) -> c_int;
    pub fn wolfSSL_write_early_data(connection: Object, bytes: *const u8, length: c_int, written: &mut c_int) -> c_int;
    pub fn wolfSSL_negotiate(connection: Object) -> c_int;
    pub fn wolfSSL_shutdown(connection: Object) -> c_int;
    pub fn wolfSSL_read(connection: Object, buffer: *mut u8, capacity: c_int) -> c_int;
    pub fn wolfSSL_write(connection: Object, bytes: *const u8, length: c_int) -> c_int;
    pub fn wolfSSL_get_error(connection: Object, status: c_int) -> c_int;
    pub fn wolfSSL_get_current_cipher_suite(connection: Object) -> c_int;
    pub fn wolfSSL_session_reused(connection: Object) -> c_int;
    pub fn wolfSSL_get1_session(connection: Object) -> Object;
    pub fn wolfSSL_set_session(connection: Object, session: Object) -> c_int;
    pub fn wolfSSL_SESSION_free(session: Object);

    pub fn pqshake_set_schemes(context: Object, schemes: *const u8, length: u16) -> c_int;
    pub(crate) fn pqshake_group(connection: Object) -> u16;
    pub(crate) fn pqshake_peer_scheme(connection: Object) -> u16;
    pub(crate) fn pqshake_has_new_ticket(connection: Object) -> c_int;
    pub(crate) fn pqshake_ignore_dates_and_purposes(is_valid: c_int, store: Object) -> c_int;
    pub(crate) fn pqshake_refused_chain(connection: Object) -> c_int;
    pub(crate) fn pqshake_has_certificate_request(connection: Object) -> c_int;
    pub(crate) fn pqshake_received_alert(connection: Object) -> c_int;
    pub(crate) fn pqshake_max_early_data(session: Object) -> u32;
    pub(crate) safe static pqshake_max_certificates: c_uint;
    pub(crate) safe static pqshake_max_message_bytes: c_uint;

    pub(crate) fn pqshake_key_init(key: &mut Key) -> c_int;
    pub(crate) fn pqshake_key_free(key: &mut Key);
    pub(crate) fn pqshake_generate(key: &mut Key, public: *mut u8, length: &mut u32) -> c_int;
    pub(crate) fn pqshake_import(key: &mut Key, public: *const u8, length: u32) -> c_int;
    pub(crate) fn pqshake_derive(key: &mut Key, peer: &mut Key, secret: *mut u8, length: &mut u32) -> c_int;
    pub(crate) fn pqshake_encapsulate(
        peer: &mut Key,
        ciphertext: *mut u8,
        length: &mut u32,
        secret: &mut [u8; 32],
    ) -> c_int;
    pub(crate) fn pqshake_decapsulate(
        key: &mut Key,
        ciphertext: *const u8,
        length: u32,
        secret: &mut [u8; 32],
    ) -> c_int;
    pub(crate) fn pqshake_sign(
        key: &mut Key,
        message: *const u8,
        length: u32,
        signature: *mut u8,
        capacity: &mut u32,
    ) -> c_int;
    pub(crate) fn pqshake_verify(
        key: &mut Key,
        message: *const u8,
        length: u32,
        signature: *const u8,
        bytes: u32,
    ) -> c_int;
}
