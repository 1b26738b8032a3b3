/* The output's config.json: the source's, with its new format. */
#ifndef LL_EXEC_MATERIALIZE_CONFIG_H
#define LL_EXEC_MATERIALIZE_CONFIG_H

#include "exec/materialize/conversion.h"
#include "exec/materialize/staging.h"

ll_status ll_write_converted_config(const ll_conversion *conversion, const ll_staging *staging,
                                    ll_error *error);

#endif
