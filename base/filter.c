/* What the filters share. */
#include "base/filter.h"

const char ll_filter_lacks_memory[] = "out of memory";
