/* wolfCrypt's public-key algorithms behind one interface.
 *
 * Functions return 0 or one of wolfCrypt's errors. A length holds its buffer's capacity on the way in. */

#include <wolfssl/wolfcrypt/settings.h>

#include <wolfssl/wolfcrypt/asn_public.h>
#include <wolfssl/wolfcrypt/curve25519.h>
#include <wolfssl/wolfcrypt/curve448.h>
#include <wolfssl/wolfcrypt/dh.h>
#include <wolfssl/wolfcrypt/ecc.h>
#include <wolfssl/wolfcrypt/ed25519.h>
#include <wolfssl/wolfcrypt/ed448.h>
#include <wolfssl/wolfcrypt/error-crypt.h>
#include <wolfssl/wolfcrypt/falcon.h>
#include <wolfssl/wolfcrypt/hash.h>
#include <wolfssl/wolfcrypt/rsa.h>
#include <wolfssl/wolfcrypt/wc_mldsa.h>
#include <wolfssl/wolfcrypt/wc_mlkem.h>
#include <wolfssl/wolfcrypt/wc_slhdsa.h>

#include <stdlib.h>
#include <string.h>

/* In the order of `Family` in primitive.rs, which says how each numbers its parameter sets. */
enum family { X25519, X448, NIST_CURVE, FFDHE, ML_KEM, RSA_PSS, EDWARDS_25519, EDWARDS_448, ML_DSA, FALCON, SLH_DSA };

struct dh {
    DhKey group;
    /* The private exponent, or a peer's share. */
    byte number[384];
    word32 length;
};

static const size_t SIZES[] = {sizeof(curve25519_key), sizeof(curve448_key), sizeof(ecc_key),     sizeof(struct dh),
                               sizeof(MlKemKey),       sizeof(RsaKey),       sizeof(ed25519_key), sizeof(ed448_key),
                               sizeof(wc_MlDsaKey),    sizeof(falcon_key),   sizeof(SlhDsaKey)};

struct key {
    enum family family;
    int parameter_set;
    void *inner;
};

/* Evaluates `next` only if `first` succeeded. */
#define THEN(first, next) ((first) ?: (next))

/* This thread's random generator. If it cannot be initialised, wolfCrypt refuses to use it. */
static WC_RNG *thread_rng(void) {
    static _Thread_local WC_RNG rng;
    static _Thread_local int is_ready;
    is_ready = is_ready || wc_InitRng(&rng) == 0;
    return &rng;
}

static int init(struct key *key) {
    struct dh *dh = key->inner;
    switch (key->family) {
    case X25519:
        return wc_curve25519_init(key->inner);
    case X448:
        return wc_curve448_init(key->inner);
    case NIST_CURVE:
        return wc_ecc_init(key->inner);
    case FFDHE:
        return THEN(wc_InitDhKey(&dh->group), wc_DhSetNamedKey(&dh->group, key->parameter_set));
    case ML_KEM:
        return wc_MlKemKey_Init(key->inner, key->parameter_set, NULL, INVALID_DEVID);
    case RSA_PSS:
        return wc_InitRsaKey(key->inner, NULL);
    case EDWARDS_25519:
        return wc_ed25519_init(key->inner);
    case EDWARDS_448:
        return wc_ed448_init(key->inner);
    case ML_DSA:
        return THEN(wc_MlDsaKey_Init(key->inner, NULL, INVALID_DEVID),
                    wc_MlDsaKey_SetParams(key->inner, key->parameter_set));
    case FALCON:
        return THEN(wc_falcon_init(key->inner), wc_falcon_set_level(key->inner, key->parameter_set));
    default:
        return wc_SlhDsaKey_Init(key->inner, key->parameter_set, NULL, INVALID_DEVID);
    }
}

/* Whatever it returns, the key must be passed to `pqshake_key_free`. */
int pqshake_key_init(struct key *key) {
    key->inner = calloc(1, SIZES[key->family]);
    return key->inner ? init(key) : MEMORY_E;
}

void pqshake_key_free(struct key *key) {
    switch (key->family) {
    case X25519:
        wc_curve25519_free(key->inner);
        break;
    case X448:
        wc_curve448_free(key->inner);
        break;
    case NIST_CURVE:
        wc_ecc_free(key->inner);
        break;
    case FFDHE:
        wc_FreeDhKey(key->inner);
        break;
    case ML_KEM:
        wc_MlKemKey_Free(key->inner);
        break;
    case RSA_PSS:
        wc_FreeRsaKey(key->inner);
        break;
    case EDWARDS_25519:
        wc_ed25519_free(key->inner);
        break;
    case EDWARDS_448:
        wc_ed448_free(key->inner);
        break;
    case ML_DSA:
        wc_MlDsaKey_Free(key->inner);
        break;
    case FALCON:
        wc_falcon_free(key->inner);
        break;
    default:
        wc_SlhDsaKey_Free(key->inner);
    }
    free(key->inner);
}

/* TLS pads a share to the length of the prime. */
static int generate_dh(struct dh *dh, byte *share, word32 *length) {
    const word32 prime_bytes = mp_unsigned_bin_size(&dh->group.p);
    dh->length = sizeof dh->number;
    const int error = *length < prime_bytes
                          ? BUFFER_E
                          : wc_DhGenerateKeyPair(&dh->group, thread_rng(), dh->number, &dh->length, share, length);
    if (!error) {
        memmove(share + prime_bytes - *length, share, *length);
        memset(share, 0, prime_bytes - *length);
        *length = prime_bytes;
    }
    return error;
}

/* Adapts a call that returns a length, not 0, on success. */
static int store_length(int result, word32 *length) {
    *length = result;
    return result < 0 ? result : 0;
}

int pqshake_generate(struct key *key, byte *public, word32 *length) {
    WC_RNG *rng = thread_rng();
    void *inner = key->inner;
    const word32 capacity = *length;
    switch (key->family) {
    case X25519:
        return THEN(wc_curve25519_make_key(rng, CURVE25519_KEYSIZE, inner),
                    wc_curve25519_export_public_ex(inner, public, length, EC25519_LITTLE_ENDIAN));
    case X448:
        return THEN(wc_curve448_make_key(rng, CURVE448_KEY_SIZE, inner),
                    wc_curve448_export_public_ex(inner, public, length, EC448_LITTLE_ENDIAN));
    case NIST_CURVE:
        return THEN(wc_ecc_make_key(rng, key->parameter_set, inner), wc_ecc_export_x963(inner, public, length));
    case FFDHE:
        return generate_dh(inner, public, length);
    case ML_KEM:
        return THEN(THEN(wc_MlKemKey_MakeKey(inner, rng), wc_MlKemKey_PublicKeySize(inner, length)),
                    *length > capacity ? BUFFER_E : wc_MlKemKey_EncodePublicKey(inner, public, *length));
    case RSA_PSS:
        return THEN(wc_MakeRsaKey(inner, key->parameter_set, WC_RSA_EXPONENT, rng),
                    store_length(wc_RsaKeyToPublicDer_ex(inner, public, capacity, 0), length));
    case EDWARDS_25519:
        return THEN(wc_ed25519_make_key(rng, ED25519_KEY_SIZE, inner), wc_ed25519_export_public(inner, public, length));
    case EDWARDS_448:
        return THEN(wc_ed448_make_key(rng, ED448_KEY_SIZE, inner), wc_ed448_export_public(inner, public, length));
    case ML_DSA:
        return THEN(wc_MlDsaKey_MakeKey(inner, rng), wc_MlDsaKey_ExportPubRaw(inner, public, length));
    case FALCON:
        return THEN(wc_falcon_make_key(inner, rng), wc_falcon_export_public(inner, public, length));
    default:
        return THEN(wc_SlhDsaKey_MakeKey(inner, rng), wc_SlhDsaKey_ExportPublic(inner, public, length));
    }
}

int pqshake_import(struct key *key, const byte *public, word32 length) {
    void *inner = key->inner;
    struct dh *dh = inner;
    word32 offset = 0;
    switch (key->family) {
    case X25519:
        return wc_curve25519_import_public_ex(public, length, inner, EC25519_LITTLE_ENDIAN);
    case X448:
        return wc_curve448_import_public_ex(public, length, inner, EC448_LITTLE_ENDIAN);
    case NIST_CURVE:
        return length == 2u * key->parameter_set + 1 ? wc_ecc_import_x963(public, length, inner) : BUFFER_E;
    case FFDHE:
        if (length != (word32)mp_unsigned_bin_size(&dh->group.p)) {
            return BUFFER_E;
        }
        memcpy(dh->number, public, dh->length = length);
        return 0;
    case ML_KEM:
        return wc_MlKemKey_DecodePublicKey(inner, public, length);
    case RSA_PSS:
        return wc_RsaPublicKeyDecode(public, &offset, inner, length);
    case EDWARDS_25519:
        return wc_ed25519_import_public(public, length, inner);
    case EDWARDS_448:
        return wc_ed448_import_public(public, length, inner);
    case ML_DSA:
        return wc_MlDsaKey_ImportPubRaw(inner, public, length);
    case FALCON:
        return wc_falcon_import_public(public, length, inner);
    default:
        return wc_SlhDsaKey_ImportPublic(inner, public, length);
    }
}

int pqshake_derive(struct key *key, struct key *peer, byte *secret, word32 *length) {
    struct dh *dh = key->inner;
    const struct dh *other = peer->inner;
    if (peer->family != key->family) {
        return BAD_FUNC_ARG;
    }
    switch (key->family) {
    case X25519:
        return wc_curve25519_shared_secret_ex(key->inner, peer->inner, secret, length, EC25519_LITTLE_ENDIAN);
    case X448:
        return wc_curve448_shared_secret_ex(key->inner, peer->inner, secret, length, EC448_LITTLE_ENDIAN);
    case NIST_CURVE:
        return THEN(wc_ecc_set_rng(key->inner, thread_rng()),
                    wc_ecc_shared_secret(key->inner, peer->inner, secret, length));
    case FFDHE:
        return wc_DhAgree_ct(&dh->group, secret, length, dh->number, dh->length, other->number, other->length);
    default:
        return BAD_FUNC_ARG;
    }
}

/* The shared secret of ML-KEM, here and in `pqshake_decapsulate`, takes 32 bytes. */
int pqshake_encapsulate(struct key *peer, byte *ciphertext, word32 *length, byte *secret) {
    const word32 capacity = *length;
    if (peer->family != ML_KEM || wc_MlKemKey_CipherTextSize(peer->inner, length) != 0 || *length > capacity) {
        return BAD_FUNC_ARG;
    }
    return wc_MlKemKey_Encapsulate(peer->inner, ciphertext, secret, thread_rng());
}

int pqshake_decapsulate(struct key *key, const byte *ciphertext, word32 length, byte *secret) {
    return key->family == ML_KEM ? wc_MlKemKey_Decapsulate(key->inner, secret, ciphertext, length) : BAD_FUNC_ARG;
}

/* Hashes as TLS 1.3 does for RSA and ECDSA, and returns the digest's length. The others need none. */
static int hash(const struct key *key, const byte *message, word32 length, byte digest[WC_MAX_DIGEST_SIZE]) {
    const int on_curve = key->family == NIST_CURVE ? key->parameter_set : 0;
    const enum wc_HashType type =
        on_curve > 48 ? WC_HASH_TYPE_SHA512 : on_curve > 32 ? WC_HASH_TYPE_SHA384 : WC_HASH_TYPE_SHA256;
    if (!on_curve && key->family != RSA_PSS) {
        return 0;
    }
    return wc_Hash(type, message, length, digest, WC_MAX_DIGEST_SIZE) == 0 ? wc_HashGetDigestSize(type) : 0;
}

int pqshake_sign(struct key *key, const byte *message, word32 length, byte *signature, word32 *capacity) {
    WC_RNG *rng = thread_rng();
    void *inner = key->inner;
    byte digest[WC_MAX_DIGEST_SIZE];
    const int hashed = hash(key, message, length, digest);
    switch (key->family) {
    case NIST_CURVE:
        return wc_ecc_sign_hash(digest, hashed, signature, capacity, rng, inner);
    case RSA_PSS:
        return store_length(
            wc_RsaPSS_Sign(digest, hashed, signature, *capacity, WC_HASH_TYPE_SHA256, WC_MGF1SHA256, inner, rng), capacity);
    case EDWARDS_25519:
        return wc_ed25519_sign_msg(message, length, signature, capacity, inner);
    case EDWARDS_448:
        return wc_ed448_sign_msg(message, length, signature, capacity, inner, NULL, 0);
    case ML_DSA:
        return wc_MlDsaKey_SignCtx(inner, NULL, 0, signature, capacity, message, length, rng);
    case FALCON:
        return wc_falcon_sign_msg(message, length, signature, capacity, inner, rng);
    case SLH_DSA:
        return wc_SlhDsaKey_Sign(inner, NULL, 0, message, length, signature, capacity, rng);
    default:
        return BAD_FUNC_ARG;
    }
}

/* Returns whether the signature is valid. */
int pqshake_verify(struct key *key, const byte *message, word32 length, const byte *signature, word32 bytes) {
    void *inner = key->inner;
    byte digest[WC_MAX_DIGEST_SIZE], padded[512];
    const int hashed = hash(key, message, length, digest);
    int valid = 0;
    switch (key->family) {
    case NIST_CURVE:
        return wc_ecc_verify_hash(signature, bytes, digest, hashed, &valid, inner) == 0 && valid;
    case RSA_PSS:
        return wc_RsaPSS_VerifyCheck(signature, bytes, padded, sizeof padded, digest, hashed, WC_HASH_TYPE_SHA256,
                                     WC_MGF1SHA256, inner) > 0;
    case EDWARDS_25519:
        return wc_ed25519_verify_msg(signature, bytes, message, length, &valid, inner) == 0 && valid;
    case EDWARDS_448:
        return wc_ed448_verify_msg(signature, bytes, message, length, &valid, inner, NULL, 0) == 0 && valid;
    case ML_DSA:
        return wc_MlDsaKey_VerifyCtx(inner, signature, bytes, NULL, 0, message, length, &valid) == 0 && valid;
    case FALCON:
        return wc_falcon_verify_msg(signature, bytes, message, length, &valid, inner) == 0 && valid;
    case SLH_DSA:
        return wc_SlhDsaKey_Verify(inner, NULL, 0, message, length, signature, bytes) == 0;
    default:
        return 0;
    }
}
