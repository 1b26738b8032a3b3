/* Converting the checkpoint that the options name. */
#ifndef LL_API_MATERIALIZE_H
#define LL_API_MATERIALIZE_H

#include "api/options.h"
#include "exec/materialize/materialize.h"

ll_status ll_materialize_from_options(const ll_options *options, ll_materialization *result, ll_error *error);

#endif
