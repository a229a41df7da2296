#include "easey/ranking.h"

#include <stdlib.h>

#define MAX_HOTSPOTS 20

static int most_time_first(const void *left, const void *right)
{
    double a = ((const struct syscall_usage *)left)->seconds;
    double b = ((const struct syscall_usage *)right)->seconds;
    return (a < b) - (a > b);
}

void rank_syscalls(struct syscall_list *list)
{
    if (list->count)
        qsort(list->items, list->count, sizeof *list->items, most_time_first);
}

static int largest_first(const void *left, const void *right)
{
    double a = ((const struct hotspot *)left)->share;
    double b = ((const struct hotspot *)right)->share;
    return (a < b) - (a > b);
}

void rank_hotspots(struct hotspot_list *list)
{
    if (list->count)
        qsort(list->items, list->count, sizeof *list->items, largest_first);
    for (; list->count > MAX_HOTSPOTS; list->count--) {
        free(list->items[list->count - 1].symbol);
        free(list->items[list->count - 1].object);
    }
}
