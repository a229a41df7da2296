/* Calls and time by syscall, and the bytes that they move. */
#include "scope.h"

struct {
    __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
    __uint(max_entries, EASEY_SYSCALL_SLOTS);
    __type(key, __u32);
    __type(value, struct easey_syscall_totals);
} syscalls SEC(".maps");

SEC("raw_tp/sys_enter")
int on_syscall_enter(struct bpf_raw_tracepoint_args *ctx)
{
    if (!in_scope())
        return 0;
    struct task_struct *task = current_task();
    __u64 number = ctx->args[1];
    __u32 slot = number < EASEY_SYSCALL_NUMBERS ? (__u32)number : EASEY_SYSCALL_OTHER;
    if (BPF_CORE_READ(task, thread_info.status) & TS_COMPAT)
        slot = EASEY_SYSCALL_COMPAT;

    struct easey_syscall_totals *sums = bpf_map_lookup_elem(&syscalls, &slot);
    if (sums)
        __sync_fetch_and_add(&sums->calls, 1);
    struct easey_thread *thread = thread_get(task);
    if (thread) {
        thread->syscall_slot = slot;
        thread->syscall_registers = ctx->args[0];
        thread->syscall_start_ns = bpf_ktime_get_ns();
    }
    return 0;
}

static __always_inline void
count_transfer(struct task_struct *task, const struct easey_thread *thread, __u8 kind, __u64 result)
{
    struct easey_totals *sums = cpu_totals();
    __u32 activity = syscall_activity(task, thread, kind);
    if (!sums)
        return;
    if (kind & EASEY_SYSCALL_OPENS)
        __sync_fetch_and_add(&sums->opens, 1);
    if (kind & EASEY_SYSCALL_READS)
        __sync_fetch_and_add(&sums->bytes_in[activity], result);
    if (kind & EASEY_SYSCALL_WRITES)
        __sync_fetch_and_add(&sums->bytes_out[activity], result);
}

SEC("raw_tp/sys_exit")
int on_syscall_exit(struct bpf_raw_tracepoint_args *ctx)
{
    if (!in_scope())
        return 0;
    struct task_struct *task = current_task();
    struct easey_thread *thread = thread_get(task);
    if (!thread || thread->syscall_start_ns <= window_ns)
        return 0;
    __u32 slot = thread->syscall_slot;
    __u8 kind = slot < EASEY_SYSCALL_SLOTS ? syscall_kinds[slot] : 0;
    struct easey_syscall_totals *sums = bpf_map_lookup_elem(&syscalls, &slot);
    if (sums)
        __sync_fetch_and_add(&sums->ns, bpf_ktime_get_ns() - thread->syscall_start_ns);
    thread->syscall_start_ns = 0;
    if (kind > EASEY_SYSCALL_PLACE_MASK && (__s64)ctx->args[1] >= 0)
        count_transfer(task, thread, kind, ctx->args[1]);
    return 0;
}
