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

/* A verify callback that overlooks dates and purposes. wolfSSL reports those after signatures. */
int pqshake_overlook(int sound, WOLFSSL_X509_STORE_CTX *store) {
    const int error = store->error;
    return sound || error == ASN_BEFORE_DATE_E || error == ASN_AFTER_DATE_E || error == EXTKEYUSE_AUTH_E;
}

/* Whether the error came of checking the peer's chain. */
int pqshake_refused_chain(const WOLFSSL *connection) {
    const int alert = connection->alert_history.last_tx.code;
    return (alert >= bad_certificate && alert <= certificate_unknown) || alert == unknown_ca;
}

const unsigned pqshake_most_certificates = MAX_CHAIN_DEPTH;
const unsigned pqshake_most_message_bytes = MAX_HANDSHAKE_SZ;

/* Whether a ticket has arrived on this connection. */
int pqshake_has_new_ticket(const WOLFSSL *connection) { return connection->msgsReceived.got_session_ticket; }
