/* wolfCrypt's public-key algorithms behind one interface.
 *
 * Functions return 0 or one of wolfCrypt's errors. A length holds its buffer's room on the way in. */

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

/* In the order of `Family` in primitive.rs, which says what a set is for each. */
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
    int set;
    void *own;
};

/* Evaluates `next` only if `first` succeeded. */
#define THEN(first, next) ((first) ?: (next))

/* One for each thread, as a connection has its own. Unless it starts, wolfCrypt refuses to use it. */
static WC_RNG *generator(void) {
    static _Thread_local WC_RNG rng;
    static _Thread_local int started;
    started = started || wc_InitRng(&rng) == 0;
    return &rng;
}

static int start(struct key *key) {
    struct dh *dh = key->own;
    switch (key->family) {
    case X25519:
        return wc_curve25519_init(key->own);
    case X448:
        return wc_curve448_init(key->own);
    case NIST_CURVE:
        return wc_ecc_init(key->own);
    case FFDHE:
        return THEN(wc_InitDhKey(&dh->group), wc_DhSetNamedKey(&dh->group, key->set));
    case ML_KEM:
        return wc_MlKemKey_Init(key->own, key->set, NULL, INVALID_DEVID);
    case RSA_PSS:
        return wc_InitRsaKey(key->own, NULL);
    case EDWARDS_25519:
        return wc_ed25519_init(key->own);
    case EDWARDS_448:
        return wc_ed448_init(key->own);
    case ML_DSA:
        return THEN(wc_MlDsaKey_Init(key->own, NULL, INVALID_DEVID), wc_MlDsaKey_SetParams(key->own, key->set));
    case FALCON:
        return THEN(wc_falcon_init(key->own), wc_falcon_set_level(key->own, key->set));
    default:
        return wc_SlhDsaKey_Init(key->own, key->set, NULL, INVALID_DEVID);
    }
}

/* Whatever it returns, the key must be passed to `pqshake_key_end`. */
int pqshake_key_start(struct key *key) {
    key->own = calloc(1, SIZES[key->family]);
    return key->own ? start(key) : MEMORY_E;
}

void pqshake_key_end(struct key *key) {
    switch (key->family) {
    case X25519:
        wc_curve25519_free(key->own);
        break;
    case X448:
        wc_curve448_free(key->own);
        break;
    case NIST_CURVE:
        wc_ecc_free(key->own);
        break;
    case FFDHE:
        wc_FreeDhKey(key->own);
        break;
    case ML_KEM:
        wc_MlKemKey_Free(key->own);
        break;
    case RSA_PSS:
        wc_FreeRsaKey(key->own);
        break;
    case EDWARDS_25519:
        wc_ed25519_free(key->own);
        break;
    case EDWARDS_448:
        wc_ed448_free(key->own);
        break;
    case ML_DSA:
        wc_MlDsaKey_Free(key->own);
        break;
    case FALCON:
        wc_falcon_free(key->own);
        break;
    default:
        wc_SlhDsaKey_Free(key->own);
    }
    free(key->own);
}

/* TLS pads a share to the length of the prime. */
static int generate_dh(struct dh *dh, byte *share, word32 *length) {
    const word32 whole = mp_unsigned_bin_size(&dh->group.p);
    dh->length = sizeof dh->number;
    const int error = *length < whole ? BUFFER_E : wc_DhGenerateKeyPair(&dh->group, generator(), dh->number, &dh->length, share, length);
    if (!error) {
        memmove(share + whole - *length, share, *length);
        memset(share, 0, whole - *length);
        *length = whole;
    }
    return error;
}

/* For the calls that return a length in place of 0. */
static int counted(int result, word32 *length) {
    *length = result;
    return result < 0 ? result : 0;
}

int pqshake_generate(struct key *key, byte *public, word32 *length) {
    WC_RNG *rng = generator();
    void *own = key->own;
    const word32 room = *length;
    switch (key->family) {
    case X25519:
        return THEN(wc_curve25519_make_key(rng, CURVE25519_KEYSIZE, own),
                    wc_curve25519_export_public_ex(own, public, length, EC25519_LITTLE_ENDIAN));
    case X448:
        return THEN(wc_curve448_make_key(rng, CURVE448_KEY_SIZE, own),
                    wc_curve448_export_public_ex(own, public, length, EC448_LITTLE_ENDIAN));
    case NIST_CURVE:
        return THEN(wc_ecc_make_key(rng, key->set, own), wc_ecc_export_x963(own, public, length));
    case FFDHE:
        return generate_dh(own, public, length);
    case ML_KEM:
        return THEN(THEN(wc_MlKemKey_MakeKey(own, rng), wc_MlKemKey_PublicKeySize(own, length)),
                    *length > room ? BUFFER_E : wc_MlKemKey_EncodePublicKey(own, public, *length));
    case RSA_PSS:
        return THEN(wc_MakeRsaKey(own, key->set, WC_RSA_EXPONENT, rng),
                    counted(wc_RsaKeyToPublicDer_ex(own, public, room, 0), length));
    case EDWARDS_25519:
        return THEN(wc_ed25519_make_key(rng, ED25519_KEY_SIZE, own), wc_ed25519_export_public(own, public, length));
    case EDWARDS_448:
        return THEN(wc_ed448_make_key(rng, ED448_KEY_SIZE, own), wc_ed448_export_public(own, public, length));
    case ML_DSA:
        return THEN(wc_MlDsaKey_MakeKey(own, rng), wc_MlDsaKey_ExportPubRaw(own, public, length));
    case FALCON:
        return THEN(wc_falcon_make_key(own, rng), wc_falcon_export_public(own, public, length));
    default:
        return THEN(wc_SlhDsaKey_MakeKey(own, rng), wc_SlhDsaKey_ExportPublic(own, public, length));
    }
}

int pqshake_import(struct key *key, const byte *public, word32 length) {
    void *own = key->own;
    struct dh *dh = own;
    word32 offset = 0;
    switch (key->family) {
    case X25519:
        return wc_curve25519_import_public_ex(public, length, own, EC25519_LITTLE_ENDIAN);
    case X448:
        return wc_curve448_import_public_ex(public, length, own, EC448_LITTLE_ENDIAN);
    case NIST_CURVE:
        return length == 2u * key->set + 1 ? wc_ecc_import_x963(public, length, own) : BUFFER_E;
    case FFDHE:
        if (length != (word32)mp_unsigned_bin_size(&dh->group.p)) {
            return BUFFER_E;
        }
        memcpy(dh->number, public, dh->length = length);
        return 0;
    case ML_KEM:
        return wc_MlKemKey_DecodePublicKey(own, public, length);
    case RSA_PSS:
        return wc_RsaPublicKeyDecode(public, &offset, own, length);
    case EDWARDS_25519:
        return wc_ed25519_import_public(public, length, own);
    case EDWARDS_448:
        return wc_ed448_import_public(public, length, own);
    case ML_DSA:
        return wc_MlDsaKey_ImportPubRaw(own, public, length);
    case FALCON:
        return wc_falcon_import_public(public, length, own);
    default:
        return wc_SlhDsaKey_ImportPublic(own, public, length);
    }
}

int pqshake_derive(struct key *key, struct key *peer, byte *secret, word32 *length) {
    struct dh *dh = key->own;
    const struct dh *other = peer->own;
    if (peer->family != key->family) {
        return BAD_FUNC_ARG;
    }
    switch (key->family) {
    case X25519:
        return wc_curve25519_shared_secret_ex(key->own, peer->own, secret, length, EC25519_LITTLE_ENDIAN);
    case X448:
        return wc_curve448_shared_secret_ex(key->own, peer->own, secret, length, EC448_LITTLE_ENDIAN);
    case NIST_CURVE:
        return THEN(wc_ecc_set_rng(key->own, generator()), wc_ecc_shared_secret(key->own, peer->own, secret, length));
    case FFDHE:
        return wc_DhAgree_ct(&dh->group, secret, length, dh->number, dh->length, other->number, other->length);
    default:
        return BAD_FUNC_ARG;
    }
}

/* In these two, the secret takes 32 bytes. */
int pqshake_encapsulate(struct key *peer, byte *ciphertext, word32 *length, byte *secret) {
    const word32 room = *length;
    if (peer->family != ML_KEM || wc_MlKemKey_CipherTextSize(peer->own, length) != 0 || *length > room) {
        return BAD_FUNC_ARG;
    }
    return wc_MlKemKey_Encapsulate(peer->own, ciphertext, secret, generator());
}

int pqshake_decapsulate(struct key *key, const byte *ciphertext, word32 length, byte *secret) {
    return key->family == ML_KEM ? wc_MlKemKey_Decapsulate(key->own, secret, ciphertext, length) : BAD_FUNC_ARG;
}

/* Hashes as TLS 1.3 does for RSA and ECDSA, and returns the digest's length. The others need none. */
static int hash(const struct key *key, const byte *message, word32 length, byte digest[WC_MAX_DIGEST_SIZE]) {
    const int on_curve = key->family == NIST_CURVE ? key->set : 0;
    const enum wc_HashType type = on_curve > 48 ? WC_HASH_TYPE_SHA512 : on_curve > 32 ? WC_HASH_TYPE_SHA384 : WC_HASH_TYPE_SHA256;
    if (!on_curve && key->family != RSA_PSS) {
        return 0;
    }
    return wc_Hash(type, message, length, digest, WC_MAX_DIGEST_SIZE) == 0 ? wc_HashGetDigestSize(type) : 0;
}

int pqshake_sign(struct key *key, const byte *message, word32 length, byte *signature, word32 *room) {
    WC_RNG *rng = generator();
    void *own = key->own;
    byte digest[WC_MAX_DIGEST_SIZE];
    const int hashed = hash(key, message, length, digest);
    switch (key->family) {
    case NIST_CURVE:
        return wc_ecc_sign_hash(digest, hashed, signature, room, rng, own);
    case RSA_PSS:
        return counted(wc_RsaPSS_Sign(digest, hashed, signature, *room, WC_HASH_TYPE_SHA256, WC_MGF1SHA256, own, rng), room);
    case EDWARDS_25519:
        return wc_ed25519_sign_msg(message, length, signature, room, own);
    case EDWARDS_448:
        return wc_ed448_sign_msg(message, length, signature, room, own, NULL, 0);
    case ML_DSA:
        return wc_MlDsaKey_SignCtx(own, NULL, 0, signature, room, message, length, rng);
    case FALCON:
        return wc_falcon_sign_msg(message, length, signature, room, own, rng);
    case SLH_DSA:
        return wc_SlhDsaKey_Sign(own, NULL, 0, message, length, signature, room, rng);
    default:
        return BAD_FUNC_ARG;
    }
}

/* Returns whether the signature is valid. */
int pqshake_verify(struct key *key, const byte *message, word32 length, const byte *signature, word32 bytes) {
    void *own = key->own;
    byte digest[WC_MAX_DIGEST_SIZE], padded[512];
    const int hashed = hash(key, message, length, digest);
    int valid = 0;
    switch (key->family) {
    case NIST_CURVE:
        return wc_ecc_verify_hash(signature, bytes, digest, hashed, &valid, own) == 0 && valid;
    case RSA_PSS:
        return wc_RsaPSS_VerifyCheck(signature, bytes, padded, sizeof padded, digest, hashed, WC_HASH_TYPE_SHA256,
                                     WC_MGF1SHA256, own) > 0;
    case EDWARDS_25519:
        return wc_ed25519_verify_msg(signature, bytes, message, length, &valid, own) == 0 && valid;
    case EDWARDS_448:
        return wc_ed448_verify_msg(signature, bytes, message, length, &valid, own, NULL, 0) == 0 && valid;
    case ML_DSA:
        return wc_MlDsaKey_VerifyCtx(own, signature, bytes, NULL, 0, message, length, &valid) == 0 && valid;
    case FALCON:
        return wc_falcon_verify_msg(signature, bytes, message, length, &valid, own) == 0 && valid;
    case SLH_DSA:
        return wc_SlhDsaKey_Verify(own, NULL, 0, message, length, signature, bytes) == 0;
    default:
        return 0;
    }
}
