/* Raising errors, and adding context to them on the way up. */
#ifndef LL_BASE_ERROR_H
#define LL_BASE_ERROR_H

#include <stdbool.h>

#include <loadline/status.h>

#define LL_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

/* Each of these is an expression whose value is the status. */
#define LL_FAIL(error, status, ...) (ll_error_set((error), __VA_ARGS__), (ll_status)(status))
#define LL_REFUSE(error, ...) LL_FAIL(error, LL_BAD_INPUT, __VA_ARGS__)
#define LL_NO_MEMORY(error) LL_FAIL(error, LL_ENVIRONMENT, "out of memory")
/* "cannot VERB PATH: " and errno's text. A wrong path is bad input; the rest is the environment. */
#define LL_FAIL_ERRNO(error, verb, path)                                                                     \
    (ll_error_from_errno(error, verb, path) ? LL_BAD_INPUT : LL_ENVIRONMENT)

/* Returns from the caller if the call fails. Only for functions that own nothing at that point. */
#define LL_TRY(call)                                                                                         \
    do {                                                                                                     \
        ll_status tried = (call);                                                                            \
        if (tried != LL_OK)                                                                                  \
            return tried;                                                                                    \
    } while (0)

LL_PRINTF(2) void ll_error_set(ll_error *error, const char *format, ...);
/* Puts "CONTEXT: " before the message if `status` is a failure, and returns `status`. */
LL_PRINTF(3) ll_status ll_error_within(ll_status status, ll_error *error, const char *format, ...);
/* True if the path, not the machine, is at fault. */
bool ll_error_from_errno(ll_error *error, const char *verb, const char *path);

#endif
