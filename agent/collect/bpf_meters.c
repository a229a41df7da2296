/* The BPF backend's uprobes. */
#include "collect/bpf_backend.h"

#include "base/alloc.h"

#include <bpf/bpf.h>

static struct bpf_program *program_for(const struct bpf_collector *collector, const char *event,
                                       size_t slot)
{
    AUTO_FREE char *name = xformat("on_%s_%zu", event, slot);
    return bpf_object__find_program_by_name(collector->programs->obj, name);
}

void bpf_prepare_meters(struct bpf_collector *collector)
{
    const struct meter_list *meters = collector->base.options.meters;
    struct probe_bpf *programs = collector->programs;
    for (size_t slot = 0; slot < EASEY_METERS; slot++) {
        const struct meter *meter = meters && slot < meters->count ? &meters->items[slot] : NULL;
        bpf_program__set_autoload(program_for(collector, "call", slot), meter != NULL);
        bpf_program__set_autoload(program_for(collector, "return", slot), meter && meter->timed);
        if (!meter)
            continue;
        programs->rodata->meter_is_timed[slot] = meter->timed;
        memcpy(programs->rodata->meter_arguments[slot], meter->arguments, sizeof meter->arguments);
        if (meter->timed)
            bpf_map__set_max_entries(programs->maps.open_calls, EASEY_MAX_THREADS);
    }
}

int bpf_attach_meter(struct collector *base, size_t slot, pid_t pid, const char *path,
                     uint64_t offset, struct error *err)
{
    struct bpf_collector *collector = (struct bpf_collector *)base;
    struct easey_calls_key key = {(__u32)pid, (__u32)slot};
    struct easey_calls none = {0};
    for (size_t i = 0; i < EASEY_ARGUMENTS; i++)
        none.arguments[i].most = INT64_MIN;
    bpf_map_update_elem(bpf_map__fd(collector->programs->maps.calls), &key, &none, BPF_NOEXIST);
    /* Returns first, so that no call is seen to start and never to end. */
    for (int returns = base->options.meters->items[slot].timed; returns >= 0; returns--) {
        struct bpf_link *link = bpf_program__attach_uprobe(
            program_for(collector, returns ? "return" : "call", slot), returns, pid, path, offset);
        if (!link)
            return fail_errno(err, "the kernel refused a uprobe");
        *LIST_ADD(&collector->links) = link;
    }
    return 0;
}

struct easey_calls bpf_read_meter(const struct collector *base, size_t slot, pid_t pid)
{
    const struct bpf_collector *collector = (const struct bpf_collector *)base;
    struct easey_calls_key key = {(__u32)pid, (__u32)slot};
    struct easey_calls calls = {0};
    bpf_map_lookup_elem(bpf_map__fd(collector->programs->maps.calls), &key, &calls);
    return calls;
}
