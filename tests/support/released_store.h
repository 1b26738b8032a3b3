/* Stores as released versions wrote them, rebuilt from tests/sim/version_N.sql by SQLite alone. */
#ifndef LL_TESTS_SUPPORT_RELEASED_STORE_H
#define LL_TESTS_SUPPORT_RELEASED_STORE_H

/* Replaces the file, and returns `path`. */
const char *test_released_store(int version, const char *path);

#endif
