#include "probe/payload.h"

#include "base/alloc.h"
#include "base/clock.h"

#include <math.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <unistd.h>

#define GRACE_SECONDS 2.0
#define OUTPUT_CHUNK_BYTES 65536
#define LONGEST_WAIT_SECONDS 3600.0

int payload_open(struct payload *payload, struct error *err)
{
    sigset_t signals;
    struct sigaction hangup = {0};
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN) /* not under nohup */
        sigaddset(&signals, SIGHUP);
    if (payload->takes_warnings) {
        sigaddset(&signals, SIGUSR1);
        sigaddset(&signals, SIGUSR2);
    }
    payload->output_fds[OUTPUT_STANDARD] = payload->output_fds[OUTPUT_ERROR] = -1;
    payload->signal_fd = signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC);
    sigprocmask(SIG_BLOCK, &signals, &payload->old_mask);
    if (payload->signal_fd < 0)
        return fail_errno(err, "cannot catch signals");
    if (!payload->plan)
        return 0;
    payload->launch = launch_new(payload->plan, &payload->old_mask, payload->signal_fd, err);
    for (enum output_stream stream = 0; payload->launch && stream < OUTPUT_STREAMS; stream++)
        payload->output_fds[stream] = launch_output_fd(payload->launch, stream);
    return payload->launch ? 0 : -1;
}

static bool take_signal(struct payload *payload)
{
    struct signalfd_siginfo caught;
    if (read(payload->signal_fd, &caught, sizeof caught) != sizeof caught)
        return false;
    payload->interrupt = (int)caught.ssi_signo;
    return true;
}

void payload_close(struct payload *payload)
{
    launch_free(take_pointer(&payload->launch));
    while (take_signal(payload))
        continue;
    close_fd(&payload->signal_fd);
    sigprocmask(SIG_SETMASK, &payload->old_mask, NULL);
}

/* False once there is nothing to read for now. */
static bool relay_output(struct payload *payload)
{
    bool any = false;
    for (enum output_stream stream = 0; stream < OUTPUT_STREAMS; stream++) {
        char chunk[OUTPUT_CHUNK_BYTES];
        int *fd = &payload->output_fds[stream];
        ssize_t got = *fd < 0 ? 0 : read(*fd, chunk, sizeof chunk);
        /* A terminal ends with an error. */
        if (got == 0 || (got < 0 && errno != EAGAIN))
            *fd = -1;
        if (got <= 0)
            continue;
        any = true;
        payload->on_output(payload->context, stream, chunk, (size_t)got);
    }
    return any;
}

unsigned payload_wait(struct payload *payload, double deadline, int other_fd)
{
    struct pollfd events[] = {
        {.fd = payload->launch ? launch_event_fd(payload->launch) : -1, .events = POLLIN},
        {.fd = payload->signal_fd, .events = POLLIN},
        {.fd = other_fd, .events = POLLIN},
        {.fd = payload->output_fds[OUTPUT_STANDARD], .events = POLLIN},
        {.fd = payload->output_fds[OUTPUT_ERROR], .events = POLLIN}};
    poll(events, COUNT_OF(events),
         clock_ms_until(fmin(deadline, clock_seconds() + LONGEST_WAIT_SECONDS)));
    if (events[3].revents || events[4].revents)
        relay_output(payload);
    return (events[0].revents ? PAYLOAD_EXITED : 0) |
           (events[1].revents && take_signal(payload) ? PAYLOAD_INTERRUPTED : 0) |
           (events[2].revents ? PAYLOAD_OTHER_READY : 0);
}

void payload_stop(struct payload *payload)
{
    struct scope *scope = launch_scope(payload->launch);
    double deadline = clock_seconds() + GRACE_SECONDS;
    scope_signal(scope, SIGTERM);
    for (bool busy = true; !scope_wait_empty(scope, busy ? 0 : 0.01);) {
        busy = relay_output(payload);
        if (clock_seconds() >= deadline || take_signal(payload)) {
            scope_signal(scope, SIGKILL);
            break;
        }
    }
    for (int chunk = 0; chunk < 256 && relay_output(payload); chunk++)
        continue;
}
