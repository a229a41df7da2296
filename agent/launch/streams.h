/* The pipes or terminal by which a payload's output comes to us. */
#pragma once

#include "host/identity.h"
#include "launch/launch.h"

/* -1 where the payload keeps a stream of ours. */
struct streams {
    int ours[OUTPUT_STREAMS];
    int theirs[OUTPUT_STREAMS];
};

#define NO_STREAMS ((struct streams){{-1, -1}, {-1, -1}})

int streams_open(const struct launch_plan *plan, const struct identity *identity,
                 struct streams *streams);
void streams_close(int fds[OUTPUT_STREAMS]);
