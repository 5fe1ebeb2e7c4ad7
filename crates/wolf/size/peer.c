/* The least that a TLS 1.3 client, or with -DNO_WOLFSSL_CLIENT a server, does on wolfSSL: one handshake,
 * over standard input and output. Its arguments are a group's code point, then the root, or the chain and key. */

#include <wolfssl/wolfcrypt/settings.h>

#include <wolfssl/ssl.h>

#include <stdlib.h>
#include <unistd.h>

static int take(WOLFSSL *connection, char *buffer, int room, void *unused) {
    const int length = read(STDIN_FILENO, buffer, room);
    return length > 0 ? length : WOLFSSL_CBIO_ERR_GENERAL;
}

static int give(WOLFSSL *connection, char *bytes, int length, void *unused) {
    return write(STDOUT_FILENO, bytes, length);
}

int main(int count, char **words) {
    if (count < 3 || wolfSSL_Init() != WOLFSSL_SUCCESS) {
        return 2;
    }
#ifdef NO_WOLFSSL_CLIENT
    WOLFSSL_CTX *context = wolfSSL_CTX_new(wolfTLSv1_3_server_method());
    wolfSSL_CTX_use_certificate_chain_file(context, words[2]);
    wolfSSL_CTX_use_PrivateKey_file(context, words[3], WOLFSSL_FILETYPE_PEM);
    wolfSSL_CTX_no_ticket_TLSv13(context);
#else
    WOLFSSL_CTX *context = wolfSSL_CTX_new(wolfTLSv1_3_client_method());
    wolfSSL_CTX_load_verify_locations(context, words[2], NULL);
#endif
    int group = strtol(words[1], NULL, 0);
    if (wolfSSL_CTX_set_groups(context, &group, 1) != WOLFSSL_SUCCESS) {
        return 2;
    }
    wolfSSL_CTX_SetIORecv(context, take);
    wolfSSL_CTX_SetIOSend(context, give);
    WOLFSSL *connection = wolfSSL_new(context);
#ifdef NO_WOLFSSL_CLIENT
    return wolfSSL_accept_TLSv13(connection) != WOLFSSL_SUCCESS;
#else
    wolfSSL_check_domain_name(connection, "localhost");
    return wolfSSL_connect_TLSv13(connection) != WOLFSSL_SUCCESS;
#endif
}
