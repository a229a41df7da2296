#include "probe/probe.h"

#include "base/clock.h"
#include "base/files.h"
#include "base/text.h"
#include "easey/phases.h"
#include "probe/summary.h"

#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

/* Between SIGTERM and SIGKILL. */
#define GRACE_SECONDS 2.0
/* Left for the first rank to say stop. */
#define FOLLOWER_SECONDS 15.0
#define OUTPUT_CHUNK_BYTES 65536

struct probe {
    const struct probe_options *options;
    const struct launch_plan *plan;
    struct launch *launch; /* NULL if the scope was joined */
    struct scope *scope;
    struct sampler sampler;
    sigset_t old_mask;
    int signal_fd;
    int output_fds[OUTPUT_STREAMS]; /* the launch's, until they end */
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
    bool any = false;
    for (enum output_stream stream = 0; stream < OUTPUT_STREAMS; stream++) {
        char chunk[OUTPUT_CHUNK_BYTES];
        ssize_t got =
            p->output_fds[stream] < 0 ? 0 : read(p->output_fds[stream], chunk, sizeof chunk);
        /* A terminal ends with an error. */
        if (got == 0 || (got < 0 && errno != EAGAIN))
            p->output_fds[stream] = -1;
        if (got <= 0)
            continue;
        any = true;
        if (!p->ended)
            pace_read(p->options->pace, stream, chunk, (size_t)got, sampler_seconds(&p->sampler));
        p->options->on_output(p->plan, stream, chunk, (size_t)got);
    }
    return any;
}

static int start(struct probe *p, struct error *err)
{
    /* The keeper is forked first, so that it holds no BPF program; it prepares while they load. */
    if (p->plan && !(p->launch = launch_new(p->plan, &p->old_mask, p->signal_fd, err)))
        return -1;
    for (enum output_stream stream = 0; p->launch && stream < OUTPUT_STREAMS; stream++)
        p->output_fds[stream] = launch_output_fd(p->launch, stream);
    if (p->launch)
        p->scope = launch_scope(p->launch);
    if (sampler_load(&p->sampler, p->options, err) < 0 ||
        (p->launch && launch_wait_held(p->launch, err) < 0) ||
        sampler_attach(&p->sampler, p->scope, err) < 0 ||
        (p->launch && launch_release(p->launch, err) < 0))
        return -1;
    collector_begin(p->sampler.collector);
    return 0;
}

static bool awaits_progress(const struct probe *p)
{
    const struct pace *pace = p->options->pace;
    return pace->total > 0 && !progress_is_enough(&pace->log, sampler_setup_seconds(&p->sampler));
}

/* In seconds from the start. */
static double time_limit(const struct probe *p)
{
    const struct probe_options *options = p->options;
    if (!ranks_lead(options->ranks))
        return options->skip + FOLLOWER_SECONDS +
               (isnan(options->duration) ? LONGEST_DEFAULT_SECONDS : options->duration);
    if (!isnan(options->duration))
        return options->skip + options->duration;
    if (options->pace->log.count && awaits_progress(p))
        return options->skip + LONGEST_DEFAULT_SECONDS;
    return default_duration(&p->sampler.recorder->timeline, &options->model->regression);
}

static bool has_seen_enough(const struct probe *p)
{
    if (!ranks_lead(p->options->ranks))
        return ranks_told_to_stop(p->options->ranks);
    return p->options->stop_when_stable && !collector_facts(p->sampler.collector)->why_no_samples &&
           !awaits_progress(p) &&
           verdict_is_stable(&p->sampler.recorder->timeline, &p->options->model->regression);
}

static int sample(struct probe *p, struct error *err)
{
    struct sampler *sampler = &p->sampler;
    double started = collector_started(sampler->collector);
    for (double limit = time_limit(p); !p->ended;) {
        struct pollfd events[] = {
            {.fd = p->launch ? launch_event_fd(p->launch) : -1, .events = POLLIN},
            {.fd = p->signal_fd, .events = POLLIN},
            {.fd = p->output_fds[OUTPUT_STANDARD], .events = POLLIN},
            {.fd = p->output_fds[OUTPUT_ERROR], .events = POLLIN},
            {.fd = collector_fd(sampler->collector), .events = POLLIN}};
        poll(events, COUNT_OF(events),
             clock_ms_until(started + fmin(sampler->next_seconds, limit)));
        collector_drain(sampler->collector);
        if (events[2].revents || events[3].revents)
            relay_output(p);

        double now = sampler_seconds(sampler);
        if (events[1].revents && take_signal(p)) {
            p->ended = "interrupted";
        } else if (events[0].revents ||
                   (!p->launch && now >= sampler->next_seconds && scope_is_empty(p->scope))) {
            p->ended = "exited";
            return p->launch ? launch_wait_exit(p->launch, &p->status, err) : 0;
        } else if (now >= limit) {
            p->ended = "duration";
        } else if (now >= sampler->next_seconds) {
            if (sampler_advance(sampler, err) < 0)
                return -1;
            limit = time_limit(p);
            p->ended = has_seen_enough(p) ? "stable" : NULL;
        }
    }
    return 0;
}

/* A second signal cuts the grace short. What ignores SIGTERM is left to the keeper. */
static void stop(struct probe *p)
{
    double deadline = clock_seconds() + GRACE_SECONDS;
    scope_signal(p->scope, SIGTERM);
    for (bool busy = true; !scope_wait_empty(p->scope, busy ? 0 : 0.01);) {
        busy = relay_output(p);
        if (clock_seconds() >= deadline || take_signal(p)) {
            scope_signal(p->scope, SIGKILL);
            break;
        }
    }
    for (int chunk = 0; chunk < 256 && relay_output(p); chunk++)
        continue;
}

static void describe_ending(const struct probe *p, struct run *run)
{
    run->runtime = xstrdup(p->plan ? p->plan->runtime.name : NULL);
    run->attached = !p->launch;
    run->ended = xstrdup(p->ended);
    if (p->status < 0)
        return;
    run->exit_code = WIFSIGNALED(p->status) ? 128 + WTERMSIG(p->status) : WEXITSTATUS(p->status);
    run->signal = WIFSIGNALED(p->status) ? (double)WTERMSIG(p->status) : NAN;
}

static int watch(struct probe *p, struct profile *profile, struct error *err)
{
    if (catch_signals(p, err) < 0 || start(p, err) < 0)
        return -1;
    double cpu_before = own_cpu_seconds();
    if (sample(p, err) < 0)
        return -1;

    /* Finished before the stop, since how the payload takes SIGTERM is no part of its work. */
    sampler_finish(&p->sampler);
    profile->run.probe_cpu_seconds = own_cpu_seconds() - cpu_before;
    summarise(&p->sampler, !text_is(p->ended, "exited"), profile);
    if (p->launch)
        stop(p);
    describe_ending(p, &profile->run);
    return 0;
}

static int run(struct probe p, struct profile *profile, int *interrupt, struct error *err)
{
    p.signal_fd = p.output_fds[OUTPUT_STANDARD] = p.output_fds[OUTPUT_ERROR] = p.status = -1;
    int result = watch(&p, profile, err);
    launch_free(p.launch);
    sampler_free(&p.sampler);
    while (take_signal(&p))
        continue;
    close_fd(&p.signal_fd);
    sigprocmask(SIG_SETMASK, &p.old_mask, NULL);
    *interrupt = p.interrupt;
    return result;
}

int probe_run(const struct launch_plan *plan, const struct probe_options *options,
              struct profile *profile, int *interrupt, struct error *err)
{
    return run((struct probe){.options = options, .plan = plan}, profile, interrupt, err);
}

int probe_attach(struct scope *scope, const struct probe_options *options, struct profile *profile,
                 int *interrupt, struct error *err)
{
    return run((struct probe){.options = options, .scope = scope}, profile, interrupt, err);
}
