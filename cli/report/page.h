/* The report's page. */
#ifndef LL_CLI_REPORT_PAGE_H
#define LL_CLI_REPORT_PAGE_H

#include <stdio.h>

#include "base/error.h"

/* The build makes these strings from the files in page/. */
extern const unsigned char report_html[], report_css[], report_js[];

/* An ll_write_fn for the text that report_data made. */
ll_status write_report_page(void *json, FILE *stream, ll_error *error);

#endif
