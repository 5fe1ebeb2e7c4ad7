/* The few facts and settings that only wolfSSL's OpenSSL compatibility layer would expose. That layer
 * makes every connection larger and slower, so they are reached through the structures. */

#include <wolfssl/wolfcrypt/settings.h>

#include <wolfssl/error-ssl.h>
#include <wolfssl/internal.h>

#include <string.h>

/* Offers and accepts only these schemes, which are given as on the wire. */
int pqshake_set_schemes(WOLFSSL_CTX *context, const byte *schemes, word16 length) {
    if (context->suites == NULL || length > sizeof context->suites->hashSigAlgo) {
        return BAD_FUNC_ARG;
    }
    memcpy(context->suites->hashSigAlgo, schemes, length);
    context->suites->hashSigAlgoSz = length;
    return WOLFSSL_SUCCESS;
}

word16 pqshake_group(const WOLFSSL *connection) { return connection->namedGroup; }

/* The code point of the scheme that the peer signed with, or 0 if it did not sign. */
word16 pqshake_peer_scheme(const WOLFSSL *connection) {
    const int algorithm = connection->options.peerSigAlgo, hash = connection->options.peerHashAlgo;
    if (!connection->msgsReceived.got_certificate_verify) {
        return 0;
    }
    switch (algorithm) {
    case rsa_pss_sa_algo:
        return 0x0800 | hash;
    case ecc_dsa_sa_algo:
        return hash << 8 | 0x03;
    case ed25519_sa_algo:
        return 0x0807;
    case ed448_sa_algo:
        return 0x0808;
    case falcon_level1_sa_algo:
        return 0xfed7;
    case falcon_level5_sa_algo:
        return 0xfeda;
    case mldsa_44_sa_algo ... mldsa_87_sa_algo:
        return 0x0904 + algorithm - mldsa_44_sa_algo;
    case slhdsa_sha2_128s_sa_algo ... slhdsa_shake_256f_sa_algo:
        return 0x0911 + algorithm - slhdsa_sha2_128s_sa_algo;
    default:
        return 0xffff;
    }
}

/* A verify callback that ignores dates and purposes. wolfSSL reports those after signatures. */
int pqshake_ignore_dates_and_purposes(int is_valid, WOLFSSL_X509_STORE_CTX *store) {
    const int error = store->error;
    return is_valid || error == ASN_BEFORE_DATE_E || error == ASN_AFTER_DATE_E || error == EXTKEYUSE_AUTH_E;
}

/* Whether the error came from checking the peer's chain. */
int pqshake_refused_chain(const WOLFSSL *connection) {
    const int alert = connection->alert_history.last_tx.code;
    return (alert >= bad_certificate && alert <= certificate_unknown) || alert == unknown_ca;
}

const unsigned pqshake_max_certificates = MAX_CHAIN_DEPTH;
const unsigned pqshake_max_message_bytes = MAX_HANDSHAKE_SZ;

/* Whether a ticket has arrived on this connection. */
int pqshake_has_new_ticket(const WOLFSSL *connection) { return connection->msgsReceived.got_session_ticket; }

int pqshake_has_certificate_request(const WOLFSSL *connection) {
    return connection->msgsReceived.got_certificate_request;
}

/* The description of the last alert that arrived, or -1. */
int pqshake_received_alert(const WOLFSSL *connection) { return connection->alert_history.last_rx.code; }

word32 pqshake_max_early_data(const WOLFSSL_SESSION *session) { return session->maxEarlyDataSz; }

/* `ChainCheck` in hooks.rs. */
enum chain_check { CHAIN_VALIDATE, CHAIN_ACCEPT, CHAIN_WRONG_NAME };

/* The start of `Hooks` in hooks.rs. A connection that has hooks keeps them as its verify callback's argument. */
struct hooks {
    enum chain_check (*on_certificate)(const struct hooks *, const byte *message, word32 length);
    void (*on_requested_schemes)(const struct hooks *, const byte *schemes, word32 length);
};

/* tls13.c calls this for each Certificate message. */
int pqshake_process_certificate(WOLFSSL *connection, byte *input, word32 *offset, word32 length) {
    const struct hooks *hooks = connection->verifyCbCtx;
    if (hooks != NULL) {
        const enum chain_check check = hooks->on_certificate(hooks, input + *offset, length);
        if (check == CHAIN_WRONG_NAME) {
            SendAlert(connection, alert_fatal, bad_certificate);
            return DOMAIN_NAME_MISMATCH;
        }
        connection->options.verifyNone = check == CHAIN_ACCEPT;
    }
    return ProcessPeerCerts(connection, input, offset, length);
}

/* tls13.c calls this to choose the scheme to sign with, which a client does only if it has a certificate. */
int pqshake_pick_scheme(WOLFSSL *connection, const byte *schemes, word32 length, int match_suites) {
    const struct hooks *hooks = connection->verifyCbCtx;
    if (hooks != NULL) {
        hooks->on_requested_schemes(hooks, schemes, length);
    }
    return PickHashSigAlgo(connection, schemes, length, match_suites);
}
