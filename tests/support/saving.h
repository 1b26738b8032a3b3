/* Saving a clean text again as Windows, a spreadsheet or another program would. */
#ifndef LL_TESTS_SUPPORT_SAVING_H
#define LL_TESTS_SUPPORT_SAVING_H

#include <stdbool.h>

/* What is left zero stays as it was. */
typedef struct test_saving {
    /* For a table, whose clean text has commas and no quotes. Any of these needs a delimiter. */
    const char *delimiter;
    const char *before_cell, *after_cell;
    const char *first_column[2]; /* the header's cell, and each row's */
    const char *decimal_mark, *thousands, *after_whole;
    bool scientific, reverses_columns;

    bool reverses_rows; /* below a table's header */
    bool upper_names;   /* a table's header, or the keys of JSON */
    const char *replaces[2][2];
    const char *before_line, *after_line, *line_break;
    const char *above, *below;

    bool is_latin1, utf16, is_big_endian;
    const char *packing; /* an ending, such as .gz */
    bool is_cut_short;
} test_saving;

/* In `clean`, a ` stands for a double quote, and an @ that is not replaced for nothing. */
void test_save(const char *path, const char *clean, const test_saving *how);

#endif
