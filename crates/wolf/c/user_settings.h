/* How wolfSSL is built: TLS 1.3 alone, and otherwise as its own configure script would.
 * The builder picks the post-quantum families with WITH_..., and the assembly with WITH_ASSEMBLY. */

#ifndef PQSHAKE_USER_SETTINGS_H
#define PQSHAKE_USER_SETTINGS_H

/* The system. Some source files are only ever included by others, and compile to nothing alone. */
#define WOLFSSL_IGNORE_FILE_WARN
#define WOLFSSL_USER_IO
#define WOLFSSL_USE_ALIGN
#define HAVE_THREAD_LS
#define HAVE_C___ATOMIC 1
#define WOLFSSL_HAVE_ATOMIC_H
#define HAVE_LIMITS_H 1
#define HAVE_SYS_TIME_H 1
#define HAVE_GETPID 1
#ifdef __SIZEOF_INT128__
#define HAVE___UINT128_T 1
#endif

/* The protocol. */
#define WOLFSSL_TLS13
#define WOLFSSL_NO_TLS12
#define NO_OLD_TLS
#define NO_PSK
#define HAVE_TLS_EXTENSIONS
#define HAVE_SUPPORTED_CURVES
#define HAVE_SNI
#define WOLFSSL_IP_ALT_NAME
/* A chain that comes without its root is trusted from its last intermediate. */
#define WOLFSSL_ALT_CERT_CHAINS
#define WOLFSSL_ASN_TEMPLATE
/* For the key log, HTTP/2 and 0-RTT. The minimal builds of one side do without them. */
#if !defined(NO_WOLFSSL_CLIENT) && !defined(NO_WOLFSSL_SERVER)
#define HAVE_SECRET_CALLBACK
#define HAVE_ALPN
#define WOLFSSL_EARLY_DATA
#endif

/* Stateless tickets that last two hours, as OpenSSL's do. A client cannot resume without a cache
 * in the build, though it keeps its tickets itself. */
#define HAVE_SESSION_TICKET
#define NO_SESSION_CACHE_REF
#define MICRO_SESSION_CACHE
/* rustls sends a longer nonce than the fixed field takes. */
#define WOLFSSL_TICKET_NONCE_MALLOC
#define WOLFSSL_SESSION_TIMEOUT 7200
#define SESSION_TICKET_HINT_DEFAULT 7200
#define WOLFSSL_TICKET_KEY_LIFETIME 86400

/* Ciphers and hashes. */
#define HAVE_AESGCM
#define GCM_TABLE_4BIT
#define HAVE_CHACHA
#define HAVE_POLY1305
#define HAVE_HKDF
#define HAVE_HASHDRBG
#define WOLFSSL_SHA384
#define WOLFSSL_SHA512
#define WOLFSSL_SHA3
#define WOLFSSL_SHAKE128
#define WOLFSSL_SHAKE256
#define NO_DES3
#define NO_DSA
#define NO_MD4
#define NO_MD5
#define NO_RC4

/* Classical public keys. */
#define WOLFSSL_KEY_GEN
#define HAVE_CURVE25519
#define HAVE_CURVE448
#define HAVE_ED25519
#define HAVE_ED448
#define HAVE_ECC
#define ECC_SHAMIR
#define ECC_TIMING_RESISTANT
#define HAVE_FFDHE_2048
#define HAVE_FFDHE_3072
#define WC_RSA_BLINDING
#define WC_RSA_PSS
#define WOLFSSL_PSS_LONG_SALT
#define WOLFSSL_SP_MATH_ALL
#define WOLFSSL_HAVE_SP_DH
#define WOLFSSL_HAVE_SP_ECC
#define WOLFSSL_HAVE_SP_RSA
#define WOLFSSL_SP_384
#define WOLFSSL_SP_521
#define WOLFSSL_SP_4096

#if defined(WITH_ML_KEM) || defined(WITH_KYBER)
#define WOLFSSL_HAVE_MLKEM
#define WOLFSSL_PQC_HYBRIDS
#define WOLFSSL_EXTRA_PQC_HYBRIDS
#define WOLFSSL_EXPERIMENTAL_SETTINGS
#ifndef WITH_ML_KEM
#define WOLFSSL_NO_ML_KEM
#endif
#endif

#ifdef WITH_KYBER
#define WOLFSSL_MLKEM_KYBER
#endif

#ifdef WITH_ML_DSA
#define WOLFSSL_HAVE_MLDSA
#endif

#ifdef WITH_FALCON
#define WOLFSSL_EXPERIMENTAL_SETTINGS
#define HAVE_FALCON
#endif

#ifdef WITH_SLH_DSA
#define WOLFSSL_HAVE_SLHDSA
#define WOLFSSL_WC_SLHDSA
#define WOLFSSL_SLHDSA_SHA2
#define WOLFSSL_SLHDSA_PARAM_128S
#define WOLFSSL_SLHDSA_PARAM_128F
#define WOLFSSL_SLHDSA_PARAM_192S
#define WOLFSSL_SLHDSA_PARAM_192F
#define WOLFSSL_SLHDSA_PARAM_256S
#define WOLFSSL_SLHDSA_PARAM_256F
#define WOLFSSL_SLHDSA_PARAM_SHA2_128S
#define WOLFSSL_SLHDSA_PARAM_SHA2_128F
#define WOLFSSL_SLHDSA_PARAM_SHA2_192S
#define WOLFSSL_SLHDSA_PARAM_SHA2_192F
#define WOLFSSL_SLHDSA_PARAM_SHA2_256S
#define WOLFSSL_SLHDSA_PARAM_SHA2_256F
#endif

/* wolfSSL asks the CPU before it runs any of this, apart from Falcon's. */
#if defined(WITH_ASSEMBLY) && defined(__x86_64__)
#define WOLFSSL_X86_64_BUILD
#define USE_INTEL_SPEEDUP
#define WOLFSSL_AESNI
#define WOLFSSL_SP_ASM
#define WOLFSSL_SP_X86_64
#define WOLFSSL_SP_X86_64_ASM
#define WOLFSSL_SP_LARGE_CODE
#ifdef WITH_FALCON
#define WOLFSSL_FALCON_FPR_DOUBLE
#define WOLFSSL_FALCON_FFT_AVX2
#endif
#endif

#endif
