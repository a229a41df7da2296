/* Calls of the function that measures the payload's progress. Loaded only when one is named. */
#include "scope.h"

SEC("uprobe")
int on_call(void *ctx __attribute__((unused)))
{
    struct easey_totals *sums = cpu_totals();
    if (in_scope() && sums)
        __sync_fetch_and_add(&sums->function_calls, 1);
    return 0;
}
