/* How every loadline call reports failure. */
#ifndef LOADLINE_STATUS_H
#define LOADLINE_STATUS_H

/* The values are the program's exit statuses. */
typedef enum ll_status {
    LL_OK = 0,
    LL_DOES_NOT_FIT = 1, /* the work was not started, because its plan exceeds the budget */
    LL_BAD_INPUT = 2,    /* an option or a file is wrong */
    LL_ENVIRONMENT = 3   /* the machine failed: no memory, no device, a full disk */
} ll_status;

/* A call that fails writes one sentence here, which names the cause. It may be NULL. */
typedef struct ll_error {
    char message[1024];
} ll_error;

#endif
