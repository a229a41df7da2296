#include "collect/collector_state.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/fallback.h"
#include "collect/syscall_table.h"
#include "host/topology.h"

#include <linux/capability.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define KERNEL_BTF "/sys/kernel/btf/vmlinux"
/* Room for about a quarter of a second of every CPU's samples, and for more on a small node. */
#define RING_BYTES_PER_CPU ((size_t)32 << 10)
#define LEAST_RING_BYTES ((size_t)1 << 20)

int collector_check_privilege(struct error *err)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {{0}};
    if (geteuid() != 0)
        return fail(err, "no permission to load BPF programs, which takes root; run it with sudo");
    if (syscall(SYS_capget, &header, sets) < 0 || !(sets[0].effective & 1U << CAP_SYS_ADMIN))
        return fail(err, "no permission to load BPF programs: this root lacks CAP_SYS_ADMIN; run "
                         "it on the host, or in a privileged container");
    return 0;
}

int collector_check_btf(const char *btf, struct error *err)
{
    if (btf && access(btf, R_OK) < 0)
        return fail_errno(err, "cannot read the BTF file %s", btf);
    if (!btf && (access(KERNEL_BTF, R_OK) < 0 || fallback_forced("btf")))
        return fail(err, "this kernel has no BTF (" KERNEL_BTF "); use a kernel built with "
                         "CONFIG_DEBUG_INFO_BTF, or give its BTF with --btf FILE");
    return 0;
}

static int print_libbpf(enum libbpf_print_level level, const char *format, va_list arguments)
{
    return level == LIBBPF_DEBUG ? 0 : vfprintf(stderr, format, arguments);
}

static int on_record(void *context, void *data, size_t size __attribute__((unused)))
{
    const struct collector *collector = context;
    collector->options.on_sample(collector->options.context, data);
    return 0;
}

static uint32_t ring_bytes(const struct collector *collector)
{
    size_t wanted = collector->possible_cpus * RING_BYTES_PER_CPU;
    if (wanted < LEAST_RING_BYTES)
        wanted = LEAST_RING_BYTES;
    if (collector->options.ring_bytes)
        wanted = collector->options.ring_bytes;
    size_t bytes = (size_t)sysconf(_SC_PAGESIZE);
    while (bytes < wanted)
        bytes *= 2;
    return (uint32_t)bytes;
}

static int load(struct collector *collector, struct error *err)
{
    const char *btf = collector->options.btf;
    struct stat namespace;
    int cpus = libbpf_num_possible_cpus();
    if (cpus <= 0 || stat("/proc/self/ns/pid", &namespace) < 0)
        return fail_errno(err, "cannot read /proc and /sys");
    collector->possible_cpus = (size_t)cpus;

    libbpf_set_print(getenv("EASEY_DEBUG") ? print_libbpf : NULL);
    LIBBPF_OPTS(bpf_object_open_opts, options, .btf_custom_path = btf);
    struct probe_bpf *programs = collector->programs = probe_bpf__open_opts(&options);
    if (!programs)
        return fail_errno(err, "cannot open the BPF programs");
    programs->rodata->agent_pid_namespace = (uint32_t) namespace.st_ino;
    for (unsigned slot = 0; slot < EASEY_SYSCALL_SLOTS; slot++)
        programs->rodata->syscall_kinds[slot] = syscall_kind(slot);
    bpf_program__set_autoload(programs->progs.on_call, collector->options.count_calls);
    bpf_map__set_max_entries(programs->maps.samples, ring_bytes(collector));
    if (probe_bpf__load(programs) < 0) {
        error_set(err, ERROR_FAILURE, errno, "the kernel refused the BPF programs");
        return fail_remedy(err, "set EASEY_DEBUG=1 to see its reasons");
    }
    collector->ring =
        ring_buffer__new(bpf_map__fd(programs->maps.samples), on_record, collector, NULL);
    return collector->ring ? 0 : fail_errno(err, "cannot map the sample buffer");
}

struct collector *collector_new(const struct collector_options *options, struct error *err)
{
    struct collector *collector = xcalloc(1, sizeof *collector);
    collector->options = *options;
    if (collector_check_privilege(err) == 0 && collector_check_btf(options->btf, err) == 0 &&
        load(collector, err) == 0)
        return collector;
    collector_free(collector);
    return NULL;
}

/* A timer on the cgroup interrupts no other job. Where that is refused, the filter does the work.
 */
static int open_timer(int cpu, int cgroup_fd)
{
    struct perf_event_attr timer = {.type = PERF_TYPE_SOFTWARE,
                                    .size = sizeof timer,
                                    .config = PERF_COUNT_SW_CPU_CLOCK,
                                    .sample_period = 1000000000 / EASEY_SAMPLE_HZ,
                                    .disabled = 1};
    long fd = -1;
    if (!fallback_forced("perf-cgroup"))
        fd = syscall(SYS_perf_event_open, &timer, cgroup_fd, cpu, -1,
                     PERF_FLAG_FD_CLOEXEC | PERF_FLAG_PID_CGROUP);
    if (fd >= 0)
        return (int)fd;
    timer.exclude_idle = 1;
    return (int)syscall(SYS_perf_event_open, &timer, -1, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

static int attach_timers(struct collector *collector, int cgroup_fd, struct error *err)
{
    CLEANUP(cpu_list_free) struct cpu_list online = {0};
    if (cpu_list_read("/sys/devices/system/cpu/online", &online, err) < 0)
        return -1;
    for (size_t i = 0; i < online.count; i++) {
        AUTO_CLOSE int fd = open_timer(online.items[i], cgroup_fd);
        struct bpf_link *link =
            fd < 0 ? NULL
                   : bpf_program__attach_perf_event(collector->programs->progs.on_sample, fd);
        if (!link) {
            error_set(err, ERROR_FAILURE, errno, "cannot sample CPU %d", online.items[i]);
            return fail_remedy(err, errno == EMFILE ? "raise \"ulimit -n\""
                                                    : "check that perf_event_open is allowed");
        }
        *LIST_ADD(&collector->timers) = (struct timer){link, take_fd(&fd)};
    }
    return 0;
}

int collector_attach(struct collector *collector, int cgroup_fd, struct error *err)
{
    uint32_t first = 0;
    if (bpf_map__update_elem(collector->programs->maps.scope_cgroup, &first, sizeof first,
                             &cgroup_fd, sizeof cgroup_fd, 0) < 0 ||
        probe_bpf__attach(collector->programs) < 0)
        return fail_errno(err, "cannot attach the BPF programs");
    return attach_timers(collector, cgroup_fd, err);
}

int collector_count_calls(struct collector *collector, pid_t pid, const char *path, uint64_t offset,
                          struct error *err)
{
    struct probe_bpf *programs = collector->programs;
    programs->links.on_call =
        bpf_program__attach_uprobe(programs->progs.on_call, false, pid, path, offset);
    return programs->links.on_call ? 0 : fail_errno(err, "the kernel refused a uprobe");
}

static void switch_timers(const struct collector *collector, unsigned long request)
{
    for (size_t i = 0; i < collector->timers.count; i++)
        ioctl(collector->timers.items[i].fd, request, 0);
}

void collector_pause(struct collector *collector)
{
    if (collector->paused || !collector->programs)
        return;
    struct probe_bpf *programs = collector->programs;
    collector->paused = true;
    switch_timers(collector, PERF_EVENT_IOC_DISABLE);
    bpf_link__destroy(take_pointer(&programs->links.on_syscall_enter));
    bpf_link__destroy(take_pointer(&programs->links.on_syscall_exit));
    if (collector->timers.count)
        collector_cut_syscalls(collector);
}

int collector_resume(struct collector *collector, struct error *err)
{
    struct probe_bpf *programs = collector->programs;
    collector->paused = false;
    programs->bss->window_ns = clock_ns();
    /* Exits first, so that no call is seen to start and never to end. */
    if (!(programs->links.on_syscall_exit = bpf_program__attach(programs->progs.on_syscall_exit)) ||
        !(programs->links.on_syscall_enter = bpf_program__attach(programs->progs.on_syscall_enter)))
        return fail_errno(err, "cannot attach the BPF programs again");
    switch_timers(collector, PERF_EVENT_IOC_ENABLE);
    return 0;
}

void collector_detach(struct collector *collector)
{
    if (collector->detached_ns)
        return;
    collector->detached_ns = clock_ns();
    collector_pause(collector);
    for (size_t i = 0; i < collector->timers.count; i++)
        bpf_link__destroy(collector->timers.items[i].link);
    if (collector->programs)
        probe_bpf__detach(collector->programs);
}

void collector_free(struct collector *collector)
{
    if (!collector)
        return;
    collector_detach(collector);
    ring_buffer__free(collector->ring);
    probe_bpf__destroy(collector->programs);
    free(collector->timers.items);
    free(collector);
}

double collector_started(const struct collector *collector)
{
    return (double)__atomic_load_n(&collector->programs->bss->started_ns, __ATOMIC_RELAXED) * 1e-9;
}

int collector_fd(const struct collector *collector)
{
    return ring_buffer__epoll_fd(collector->ring);
}

void collector_drain(struct collector *collector)
{
    ring_buffer__consume(collector->ring);
}
