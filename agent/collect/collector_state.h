/* What the collector's two halves share: collector.c sets it up, and counters.c reads it. */
#pragma once

#include "collect/collector.h"

#include "probe.skel.h"

struct collector {
    struct collector_options options;
    struct probe_bpf *programs;
    struct ring_buffer *ring;
    struct {
        struct timer {
            struct bpf_link *link;
            int fd; /* the link's */
        } * items;
        size_t count;
    } timers;
    size_t possible_cpus;
    bool paused;
    uint64_t detached_ns;
    uint64_t unfinished_ns[EASEY_SYSCALL_SLOTS]; /* of calls that a window's end cut off */
    uint64_t wait_words[EASEY_ACTIVITIES];       /* as last read */
    double wait_seconds[EASEY_ACTIVITIES];
    uint64_t peak_pages;
};

/* Adds the calls that have not returned to `unfinished_ns`. */
void collector_cut_syscalls(struct collector *collector);
