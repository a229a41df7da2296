#include "launch/streams.h"

#include "base/alloc.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

/* Raw, so that the bytes come through as they were written. */
static int open_terminal(int ends[2])
{
    struct termios modes;
    ends[0] = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
    if (ends[0] < 0 || unlockpt(ends[0]) < 0 || tcgetattr(ends[0], &modes) < 0)
        return -1;
    cfmakeraw(&modes);
    ends[1] = ioctl(ends[0], TIOCGPTPEER, O_RDWR | O_NOCTTY | O_CLOEXEC);
    return ends[1] < 0 ? -1 : tcsetattr(ends[1], TCSANOW, &modes);
}

static int open_stream(bool terminal, int *ours, int *theirs)
{
    int ends[2] = {-1, -1};
    int result = terminal ? open_terminal(ends) : pipe2(ends, O_CLOEXEC);
    *ours = ends[0];
    *theirs = ends[1];
    return result < 0 ? -1 : fcntl(*ours, F_SETFL, O_NONBLOCK);
}

int streams_open(const struct launch_plan *plan, const struct identity *identity,
                 struct streams *streams)
{
    if (!plan->root && !plan->watch_output)
        return 0;
    if (open_stream(plan->watch_output, &streams->ours[OUTPUT_STANDARD],
                    &streams->theirs[OUTPUT_STANDARD]) < 0)
        return -1;
    /* The container's user owns it, or it could not open /dev/stdout. */
    if (plan->root)
        return fchown(streams->theirs[OUTPUT_STANDARD], identity->uid, identity->gid);
    return open_stream(false, &streams->ours[OUTPUT_ERROR], &streams->theirs[OUTPUT_ERROR]);
}

void streams_close(int fds[OUTPUT_STREAMS])
{
    for (size_t i = 0; i < OUTPUT_STREAMS; i++)
        close_fd(&fds[i]);
}
