/* The header of one safetensors file. */
#ifndef LL_PLANNER_SAFETENSORS_H
#define LL_PLANNER_SAFETENSORS_H

#include "planner/checkpoint.h"

/* Appends the file's tensors to the checkpoint. They keep `path`. */
ll_status ll_safetensors_read(const char *path, ll_checkpoint *checkpoint, ll_error *error);

#endif
