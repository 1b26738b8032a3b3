/* The server takes one request a connection, and one connection at a time. */
#include "tests/support/server.h"

#include <arpa/inet.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/size.h"
#include "tests/support/test.h"

static void serve(test_server *server, int socket)
{
    char text[4096] = "";
    test_request request = {.server = server, .socket = socket};
    for (ssize_t got = 0, used = 0; !strstr(text, "\r\n\r\n"); used += got) {
        got = read(socket, text + used, sizeof text - 1 - (size_t)used);
        if (got <= 0)
            return;
    }
    const char *token = strstr(text, "Authorization: Bearer ");
    const char *range = strstr(text, "Range: bytes=0-");
    sscanf(text, "GET %511s", request.path);
    if (token)
        sscanf(token, "Authorization: Bearer %63s", request.token);
    request.range_bytes = range ? strtoul(strchr(range, '-') + 1, NULL, 10) + 1 : 0;
    server->requests++;
    server->tokens += token != NULL;
    server->answer(&request);
}

static void *listen_for_ever(void *argument)
{
    test_server *server = argument;
    for (int socket = 0; (socket = accept(server->socket, NULL, NULL)) >= 0; close(socket))
        serve(server, socket);
    return NULL;
}

void test_server_start(test_server *server, void (*answer)(const test_request *request))
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    *server = (test_server){.answer = answer, .socket = socket(AF_INET, SOCK_STREAM, 0)};
    REQUIRE(bind(server->socket, (struct sockaddr *)&address, size) == 0 && listen(server->socket, 16) == 0 &&
            getsockname(server->socket, (struct sockaddr *)&address, &size) == 0);
    snprintf(server->address, sizeof server->address, "http://127.0.0.1:%u", ntohs(address.sin_port));
    REQUIRE(pthread_create(&server->thread, NULL, listen_for_ever, server) == 0);
}

void test_server_stop(test_server *server)
{
    shutdown(server->socket, SHUT_RDWR);
    pthread_join(server->thread, NULL);
    close(server->socket);
}

static void reply(const test_request *request, int status, const char *headers, const char *body, size_t size)
{
    char head[2048];
    snprintf(head, sizeof head, "HTTP/1.1 %d So\r\nConnection: close\r\nContent-Length: %zu\r\n%s\r\n",
             status, size, headers);
    request->server->body_bytes += size;
    send(request->socket, head, strlen(head), MSG_NOSIGNAL);
    send(request->socket, body, size, MSG_NOSIGNAL);
}

void test_reply(const test_request *request, int status, const char *headers, ...)
{
    char text[1024];
    va_list arguments;
    va_start(arguments, headers);
    vsnprintf(text, sizeof text, headers, arguments);
    va_end(arguments);
    reply(request, status, text, "no", 2);
}

void test_reply_file(const test_request *request, const char *path, const char *headers)
{
    /* Not test_read, whose checks are for the test's own thread. */
    FILE *file = fopen(path, "rb");
    size_t size = file && fseek(file, 0, SEEK_END) == 0 ? (size_t)ftell(file) : 0;
    char *bytes = calloc(size + 1, 1);
    if (file) {
        size = bytes && fseek(file, 0, SEEK_SET) == 0 ? fread(bytes, 1, size, file) : 0;
        fclose(file);
    }
    char ranged[1024];
    size_t sent = request->range_bytes ? ll_min(request->range_bytes, size) : size;
    snprintf(ranged, sizeof ranged, "%sContent-Range: bytes 0-%zu/%zu\r\n", headers, sent - 1, size);
    reply(request, request->range_bytes ? 206 : 200, request->range_bytes ? ranged : headers, bytes, sent);
    free(bytes);
}
