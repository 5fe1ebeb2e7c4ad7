/* wolfSSL's TLS 1.3 state machine, with two of its calls sent through internals.c first.
 *
 * wolfSSL has no callback that sees a chain before validation, or the schemes of a CertificateRequest. */

#define ProcessPeerCerts pqshake_process_certificate
#define PickHashSigAlgo pqshake_pick_scheme

#include <src/tls13.c>
