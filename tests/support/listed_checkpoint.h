/* Checkpoints that are written from a list of their tensors. */
#ifndef LL_TESTS_SUPPORT_LISTED_CHECKPOINT_H
#define LL_TESTS_SUPPORT_LISTED_CHECKPOINT_H

#include <stdint.h>

/* Makes a folder with `config`, in which ' stands for ", and a model.safetensors. Returns the tensors' bytes.
 *
 * `tensors` has "NAME SHAPE;" for each, with a shape such as 4x3, or 4x3:U8 where it is not F32. In a name, a
 * list such as {0,1} or {q,k} stands for each of its entries in turn. Element i of an F32 tensor is the ith
 * ll_random_next from the FNV-1a hash of its name, shifted down to 16 bits and spread from -0.25 to 0.25,
 * plus 1 in a vector whose name ends in "weight". Other tensors are zeros. */
uint64_t listed_checkpoint(const char *folder, const char *config, const char *tensors);

#endif
