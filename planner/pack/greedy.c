/* The recipes, and the squeaky-wheel loop that improves on them. */
#include "planner/pack/greedy.h"

#include "base/array.h"
#include "planner/pack/placers.h"

enum {
    STEPS_PER_SORTED_ITEM = 150
};

static double widest(const ll_item *item)
{
    return item->span.end - item->span.first;
}

static double longest(const ll_item *item)
{
    return (double)item->duration;
}

static double largest(const ll_item *item)
{
    return (double)item->bytes;
}

static double widest_area(const ll_item *item)
{
    return widest(item) * largest(item);
}

static double longest_area(const ll_item *item)
{
    return longest(item) * largest(item);
}

ll_priority_fn *ll_draw_priority(ll_random *random)
{
    static ll_priority_fn *const priorities[] = {widest, longest, largest, widest_area, longest_area};
    return priorities[ll_random_next(random) % LL_COUNT(priorities)];
}

static const struct {
    ll_placer_fn *place;
    ll_priority_fn *priority;
    ll_priority_fn *at_peak; /* unless NULL, the items alive at the peak go first, in this order */
} recipes[] = {
    {ll_place_on_skyline, longest, NULL},         {ll_place_first_fit, largest, NULL},
    {ll_place_on_skyline, longest_area, NULL},    {ll_place_first_fit, largest, longest},
    {ll_place_on_skyline, largest, NULL},         {ll_place_first_fit, largest, largest},
    {ll_place_on_skyline, longest_area, longest}, {ll_place_first_fit, longest_area, NULL},
};
const uint32_t ll_recipe_count = LL_COUNT(recipes);

typedef struct ranked {
    double priority;
    uint32_t buffer, item;
} ranked;

typedef struct attempt {
    ll_stretch *stretch;
    uint32_t recipe;
    ranked *ranking;
    uint32_t *order;
    uint64_t *offsets;
} attempt;

static int compare_ranked(const void *a, const void *b)
{
    const ranked *x = a;
    const ranked *y = b;
    if (x->priority != y->priority)
        return x->priority > y->priority ? -1 : 1;
    return ll_compare(x->buffer, y->buffer);
}

static double priority_in(uint32_t recipe, const ll_stretch *stretch, const ll_item *item)
{
    if (recipes[recipe].at_peak && ll_span_has(item->span, stretch->peak_section))
        return recipes[recipe].at_peak(item) * 0x1p128;
    return recipes[recipe].priority(item);
}

/* The caller ends the attempt, after a failure too. */
static bool begin(attempt *a, ll_stretch *stretch, uint32_t recipe, ll_effort *effort)
{
    *a = (attempt){stretch, recipe, ll_array(stretch->count, sizeof *a->ranking),
                   ll_array(stretch->count, sizeof *a->order), ll_array(stretch->count, sizeof *a->offsets)};
    if (!a->ranking || !a->order || !a->offsets)
        return ll_effort_has_memory(effort, false);
    for (uint32_t i = 0; i < stretch->count; i++)
        a->ranking[i] =
            (ranked){priority_in(recipe, stretch, &stretch->items[i]), stretch->items[i].buffer, i};
    return true;
}

static void end(attempt *a)
{
    free(a->ranking);
    free(a->order);
    free(a->offsets);
}

/* The packing's height, or 0 if the effort ran out first. */
static uint64_t place(attempt *a, ll_effort *effort)
{
    ll_stretch *stretch = a->stretch;
    qsort(a->ranking, stretch->count, sizeof *a->ranking, compare_ranked);
    for (uint32_t i = 0; i < stretch->count; i++)
        a->order[i] = a->ranking[i].item;
    effort->steps += (uint64_t)STEPS_PER_SORTED_ITEM * stretch->count;
    if (!recipes[a->recipe].place(stretch, a->order, a->offsets, effort))
        return 0;
    uint64_t best_bytes = stretch->height_bytes;
    uint64_t height_bytes = ll_stretch_offer(stretch, a->offsets);
    if (height_bytes < best_bytes)
        stretch->recipe = a->recipe;
    return height_bytes;
}

void ll_pack_by_recipe(ll_stretch *stretch, uint32_t recipe, ll_effort *effort)
{
    attempt a;
    if (begin(&a, stretch, recipe, effort))
        place(&a, effort);
    end(&a);
}

static void promote(attempt *a, uint64_t above_bytes, ll_random *random)
{
    for (ranked *r = a->ranking; r < a->ranking + a->stretch->count; r++)
        if (ll_item_end(&a->stretch->items[r->item], a->offsets[r->item]) > above_bytes)
            r->priority =
                a->ranking[ll_random_between(random, 0, (uint32_t)(r - a->ranking))].priority * 1.001;
}

void ll_pack_by_promotion(ll_stretch *stretch, uint64_t goal_bytes, uint64_t steps, ll_random *random,
                          ll_effort *effort)
{
    uint64_t last_step = ll_add(effort->steps, steps);
    uint32_t recipe =
        stretch->turns % 2 ? stretch->recipe : ll_random_between(random, 0, ll_recipe_count - 1);
    attempt a;
    bool going = begin(&a, stretch, recipe, effort);
    while (going && place(&a, effort)) {
        promote(&a, goal_bytes, random);
        going = stretch->height_bytes > goal_bytes && effort->steps < last_step && ll_effort_remains(effort);
    }
    end(&a);
}
