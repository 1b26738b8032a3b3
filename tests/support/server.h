/* A small HTTP server on the loopback interface, in a thread of the test. */
#ifndef LL_TESTS_SUPPORT_SERVER_H
#define LL_TESTS_SUPPORT_SERVER_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "base/error.h"

typedef struct test_request {
    struct test_server *server;
    int socket;
    char path[512], token[64];
    size_t range_bytes; /* from the start, or 0 */
} test_request;

typedef struct test_server {
    void (*answer)(const test_request *request);
    char address[32]; /* http://127.0.0.1:PORT */
    atomic_size_t requests, tokens, body_bytes;
    int socket;
    pthread_t thread;
} test_server;

void test_server_start(test_server *server, void (*answer)(const test_request *request));
void test_server_stop(test_server *server);

/* `headers` is empty, or lines that end with CRLF. */
LL_PRINTF(3) void test_reply(const test_request *request, int status, const char *headers, ...);
/* The range that was asked for, or all of it. */
void test_reply_file(const test_request *request, const char *path, const char *headers);

#endif
