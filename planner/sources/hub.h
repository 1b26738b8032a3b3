/* A model on the Hugging Face hub, by its id. */
#ifndef LL_PLANNER_SOURCES_HUB_H
#define LL_PLANNER_SOURCES_HUB_H

#include "base/path.h"

/* ORGANIZATION/NAME[@REVISION][:GGUF], where GGUF is how one file's name ends. */
typedef struct ll_hub_id {
    char repository[200], revision[128], gguf[256];
} ll_hub_id;

/* False if the text cannot be one. */
bool ll_hub_id_parse(const char *text, ll_hub_id *id);

/* Gives a folder with the model's config.json, or its GGUF file. That is in the hub's own cache if the model
 * has been downloaded. Otherwise it is in ours, and has heads in place of the weights. */
ll_status ll_hub_find(const ll_hub_id *id, ll_path *found, ll_error *error);

/* Where the hub's own programs keep their cache and their token. */
ll_path ll_hub_home(void);

#endif
