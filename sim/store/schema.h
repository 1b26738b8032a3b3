/* The store's schema, as the migrations that lead to it. */
#ifndef LL_SIM_STORE_SCHEMA_H
#define LL_SIM_STORE_SCHEMA_H

enum {
    LL_STORE_APPLICATION_ID = 0x4c4c494e, /* "LLIN" */
    LL_STORE_VERSION = 1
};

/* Entry n takes a store from version n to the next: a list of statements that ends with NULL.
 * An entry that has been released never changes. */
extern const char *const *const ll_store_migrations[LL_STORE_VERSION];

#endif
