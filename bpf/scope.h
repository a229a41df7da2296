/* The one filter that all programs share, and what they keep about each thread in scope. */
#pragma once

#include "kernel.h"

#include "easey/events.h"

/* Defined in scope.bpf.c. */
extern const volatile __u32 agent_pid_namespace;
extern const volatile __u8 syscall_kinds[EASEY_SYSCALL_SLOTS];
extern volatile __u64 started_ns;
extern volatile __u64 window_ns;
extern volatile __u8 by_process;

struct {
    __uint(type, BPF_MAP_TYPE_CGROUP_ARRAY);
    __uint(max_entries, 1);
    __type(key, __u32);
    __type(value, __u32);
} scope_cgroup __weak SEC(".maps");

/* The scope, if it is `by_process`. User space seeds it, and forks and exits keep it. */
struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(max_entries, EASEY_MAX_PROCESSES);
    __type(key, __u32);
    __type(value, __u8);
} members __weak SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
    __uint(max_entries, 1);
    __type(key, __u32);
    __type(value, struct easey_totals);
} totals __weak SEC(".maps");

/* By task address, which tracepoints give for free and which an exec does not change. */
struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(max_entries, EASEY_MAX_THREADS);
    __type(key, __u64);
    __type(value, struct easey_thread);
} threads __weak SEC(".maps");

static __always_inline struct task_struct *current_task(void)
{
    return (struct task_struct *)bpf_get_current_task();
}

static __always_inline bool is_member(void)
{
    if (!by_process)
        return bpf_current_task_under_cgroup(&scope_cgroup, 0) == 1;
    __u32 pid = agent_pid_namespace == FIRST_PID_NAMESPACE
                    ? (__u32)(bpf_get_current_pid_tgid() >> 32)
                    : task_pid_in(current_task(), agent_pid_namespace);
    return bpf_map_lookup_elem(&members, &pid) != NULL;
}

/* Nothing counts until the first exec in it: what comes before is the launcher's. */
static __always_inline bool in_scope(void)
{
    return is_member() && started_ns;
}

static __always_inline struct easey_totals *cpu_totals(void)
{
    __u32 first = 0;
    return bpf_map_lookup_elem(&totals, &first);
}

static __always_inline struct easey_thread *thread_find(struct task_struct *task)
{
    return bpf_map_lookup_elem(&threads, &task);
}

/* The current thread's record, made on first sight. NULL once it exits, or if the map is full. */
static __always_inline struct easey_thread *thread_get(struct task_struct *task)
{
    struct easey_thread *thread = thread_find(task);
    if (thread)
        return thread;
    struct easey_totals *sums = cpu_totals();
    if (!sums || BPF_CORE_READ(task, flags) & PF_EXITING)
        return NULL;
    struct easey_thread fresh = {.pid = task_pid_in(task, agent_pid_namespace)};
    if (!started_ns || BPF_CORE_READ(task, start_time) < started_ns)
        fresh.page_faults = task_page_faults(task);
    if (bpf_map_update_elem(&threads, &task, &fresh, BPF_NOEXIST) == 0) {
        __sync_fetch_and_add(&sums->threads, 1);
        __sync_fetch_and_add(&sums->processes, BPF_CORE_READ(task, group_leader) == task);
    }
    thread = thread_find(task);
    if (!thread)
        sums->untracked_events++;
    return thread;
}

/* Read from the saved registers, so that it is also right between windows. -1 is none. */
static __always_inline __s64 current_syscall(const struct easey_thread *thread)
{
    __s64 number = -1;
    if (thread->syscall_registers)
        bpf_probe_read_kernel(&number, sizeof number,
                              &((struct saved_registers *)thread->syscall_registers)->orig_ax);
    return number;
}

static __always_inline __u32 syscall_activity(struct task_struct *task,
                                              const struct easey_thread *thread, __u8 kind)
{
    kind &= EASEY_SYSCALL_PLACE_MASK;
    if (kind == EASEY_SYSCALL_ON_FILE)
        return EASEY_ACTIVITY_FILE;
    if (kind == EASEY_SYSCALL_ON_SOCKET)
        return EASEY_ACTIVITY_SOCKET;
    if (kind != EASEY_SYSCALL_ON_DESCRIPTOR)
        return EASEY_ACTIVITY_KERNEL;

    __u64 fd = 0;
    bpf_probe_read_kernel(&fd, sizeof fd,
                          &((struct saved_registers *)thread->syscall_registers)->di);
    __u32 type = task_file_type(task, (__u32)fd);
    if (type == S_IFSOCK)
        return EASEY_ACTIVITY_SOCKET;
    bool file = type == S_IFREG || type == S_IFBLK || type == S_IFCHR || type == S_IFDIR;
    return file ? EASEY_ACTIVITY_FILE : EASEY_ACTIVITY_KERNEL;
}

/* What the kernel is doing for a thread. */
static __always_inline __u32 kernel_activity(struct task_struct *task,
                                             const struct easey_thread *thread)
{
    __s64 number = current_syscall(thread);
    if (number < 0) {
        struct mm_struct *mm = BPF_CORE_READ(task, mm);
        return mm && mm_pages(mm, MM_SWAPENTS) ? EASEY_ACTIVITY_SWAP : EASEY_ACTIVITY_KERNEL;
    }
    if (number >= EASEY_SYSCALL_NUMBERS || thread->syscall_slot == EASEY_SYSCALL_COMPAT)
        return EASEY_ACTIVITY_KERNEL;
    return syscall_activity(task, thread, syscall_kinds[number]);
}
