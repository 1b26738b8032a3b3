/* The store's schema, as the migrations that lead to it. */
#ifndef LL_SIM_STORE_SCHEMA_H
#define LL_SIM_STORE_SCHEMA_H

/* A list of statements that ends with NULL. One that has been released never changes. */
typedef const char *const *ll_migration;

typedef struct ll_schema {
    const ll_migration *migrations; /* entry n takes a store from version n to the next */
    int version;
} ll_schema;

extern const ll_schema ll_store_schema;

/* The tables whose rows belong to the run in their first column, and refer to nothing else. Ends with NULL.
 */
extern const char *const ll_run_tables[];

#endif
