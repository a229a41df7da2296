#include "probe/probe.h"

#include "base/clock.h"
#include "base/files.h"
#include "easey/verdict.h"
#include "probe/recorder.h"
#include "probe/summary.h"

#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#define SLICE_SECONDS 0.1
#define START_SECONDS 30.0
/* Between SIGTERM and SIGKILL. */
#define GRACE_SECONDS 2.0
#define OUTPUT_CHUNK_BYTES 65536

struct probe {
    const struct probe_options *options;
    struct launch *launch;
    struct collector *collector;
    struct recorder *recorder;
    sigset_t old_mask;
    int signal_fd;
    int output_fd; /* the launch's, until it ends */
    int interrupt;
    int status; /* the payload's, if it ended by itself */
    const char *ended;
};

static double own_cpu_seconds(void)
{
    struct rusage usage = {0};
    getrusage(RUSAGE_SELF, &usage);
    return (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
           (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * 1e-6;
}

static int catch_signals(struct probe *p, struct error *err)
{
    sigset_t signals;
    struct sigaction hangup = {0};
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN) /* not under nohup */
        sigaddset(&signals, SIGHUP);
    p->signal_fd = signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC);
    sigprocmask(SIG_BLOCK, &signals, &p->old_mask);
    return p->signal_fd < 0 ? fail_errno(err, "cannot catch signals") : 0;
}

static bool take_signal(struct probe *p)
{
    struct signalfd_siginfo caught;
    if (read(p->signal_fd, &caught, sizeof caught) != sizeof caught)
        return false;
    p->interrupt = (int)caught.ssi_signo;
    return true;
}

/* False once there is nothing to read for now. */
static bool relay_output(struct probe *p)
{
    char chunk[OUTPUT_CHUNK_BYTES];
    ssize_t got = read(p->output_fd, chunk, sizeof chunk);
    if (got > 0)
        p->options->on_output(chunk, (size_t)got);
    if (got == 0)
        p->output_fd = -1;
    return got > 0;
}

/* True if the keeper has something to say. A signal ends the wait too. */
static bool wait_for_keeper(struct probe *p, int milliseconds)
{
    struct pollfd events[] = {{.fd = launch_event_fd(p->launch), .events = POLLIN},
                              {.fd = p->signal_fd, .events = POLLIN}};
    poll(events, COUNT_OF(events), milliseconds);
    return !take_signal(p) && events[0].revents;
}

static int explain_no_start(struct probe *p, struct error *err)
{
    char output[1024] = "";
    if (read(p->output_fd, output, sizeof output - 1) < 0)
        output[0] = '\0';
    return launch_explain_no_start(p->launch, output, err);
}

static int start(struct probe *p, const struct launch_plan *plan, struct error *err)
{
    /* The keeper is forked first, so that it holds no BPF program; it prepares while they load. */
    p->launch = launch_new(plan, &p->old_mask, err);
    if (!p->launch)
        return -1;
    p->output_fd = launch_output_fd(p->launch);
    p->recorder = recorder_new(p->options->topology, &p->options->memory);
    struct collector_options collecting = {p->options->btf, p->options->ring_bytes,
                                           recorder_on_sample, p->recorder};
    p->collector = collector_new(&collecting, err);
    if (!p->collector)
        return -1;

    double deadline = clock_seconds() + START_SECONDS;
    if (wait_for_keeper(p, clock_ms_until(deadline))) {
        if (launch_wait_held(p->launch, err) < 0 ||
            collector_attach(p->collector, launch_cgroup(p->launch)->fd, err) < 0)
            return -1;
        launch_release(p->launch);
        while (!p->interrupt && clock_seconds() < deadline) {
            bool ended = wait_for_keeper(p, 1);
            if (collector_started(p->collector) > 0)
                return 0;
            if (ended)
                return launch_wait_exit(p->launch, &p->status, err) < 0 ? -1
                                                                        : explain_no_start(p, err);
        }
    }
    if (p->interrupt)
        return fail(err, "interrupted before the payload started");
    return fail(err, "the payload did not start within %.0f s; check that its files can be read",
                START_SECONDS);
}

static int sample(struct probe *p, struct error *err)
{
    double started = collector_started(p->collector);
    double deadline = started + p->options->duration;
    double slice_end = started + SLICE_SECONDS;
    while (!p->ended) {
        struct pollfd events[] = {{.fd = launch_event_fd(p->launch), .events = POLLIN},
                                  {.fd = p->output_fd, .events = POLLIN},
                                  {.fd = p->signal_fd, .events = POLLIN},
                                  {.fd = collector_fd(p->collector), .events = POLLIN}};
        poll(events, COUNT_OF(events), clock_ms_until(fmin(slice_end, deadline)));
        collector_drain(p->collector);
        if (events[1].revents)
            relay_output(p);

        double now = clock_seconds();
        if (events[2].revents && take_signal(p)) {
            p->ended = "interrupted";
        } else if (events[0].revents) {
            p->ended = "exited";
            return launch_wait_exit(p->launch, &p->status, err);
        } else if (now >= deadline) {
            p->ended = "duration";
        } else if (now >= slice_end) {
            recorder_end_slice(p->recorder, collector_counters(p->collector), now - started);
            slice_end = now + SLICE_SECONDS;
            if (p->options->stop_when_stable &&
                verdict_is_stable(&p->recorder->timeline, &p->options->model->regression))
                p->ended = "stable";
        }
    }
    return 0;
}

/* A second signal cuts the grace short. What ignores SIGTERM is left to the keeper. */
static void stop(struct probe *p)
{
    const struct cgroup *cgroup = launch_cgroup(p->launch);
    double deadline = clock_seconds() + GRACE_SECONDS;
    cgroup_signal(cgroup, SIGTERM);
    for (bool busy = true; !cgroup_wait_empty(cgroup, busy ? 0 : 0.01);) {
        busy = relay_output(p);
        if (clock_seconds() >= deadline || take_signal(p)) {
            cgroup_signal(cgroup, SIGKILL);
            break;
        }
    }
    for (int chunk = 0; chunk < 64 && relay_output(p); chunk++)
        continue;
}

static void describe_ending(const struct probe *p, struct run *run)
{
    run->runtime = xstrdup(launch_runtime(p->launch));
    run->ended = xstrdup(p->ended);
    if (p->status < 0)
        return;
    run->exit_code = WIFSIGNALED(p->status) ? 128 + WTERMSIG(p->status) : WEXITSTATUS(p->status);
    run->signal = WIFSIGNALED(p->status) ? (double)WTERMSIG(p->status) : NAN;
}

static int watch(struct probe *p, const struct launch_plan *plan, struct profile *profile,
                 struct error *err)
{
    if (catch_signals(p, err) < 0 || start(p, plan, err) < 0)
        return -1;
    double cpu_before = own_cpu_seconds();
    if (sample(p, err) < 0)
        return -1;

    /* Detached before the stop, since how the payload takes SIGTERM is no part of its work. */
    double seconds = clock_seconds() - collector_started(p->collector);
    struct cgroup_cpu cpu = cgroup_cpu(launch_cgroup(p->launch));
    collector_detach(p->collector);
    collector_drain(p->collector);
    recorder_end_slice(p->recorder, collector_counters(p->collector), seconds);
    profile->run.probe_cpu_seconds = own_cpu_seconds() - cpu_before;
    stop(p);

    summarise_usage(p->recorder, cpu, profile);
    collector_syscalls(p->collector, &profile->syscalls, &profile->syscall_total);
    summarise_verdict(&p->recorder->timeline, p->options->model, profile);
    describe_ending(p, &profile->run);
    return 0;
}

int probe_run(const struct launch_plan *plan, const struct probe_options *options,
              struct profile *profile, int *interrupt, struct error *err)
{
    struct probe p = {.options = options, .signal_fd = -1, .output_fd = -1, .status = -1};
    int result = watch(&p, plan, profile, err);
    launch_free(p.launch);
    collector_free(p.collector);
    recorder_free(p.recorder);
    while (take_signal(&p))
        continue;
    close_fd(&p.signal_fd);
    sigprocmask(SIG_SETMASK, &p.old_mask, NULL);
    *interrupt = p.interrupt;
    return result;
}
