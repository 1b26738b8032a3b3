/* The report's page. The build makes these strings from the files in page/. */
#ifndef LL_CLI_REPORT_PAGE_H
#define LL_CLI_REPORT_PAGE_H

extern const unsigned char report_html[], report_css[], report_js[];

#endif
