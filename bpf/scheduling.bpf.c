/* Time off the CPU, by what the thread waits for. */
#include "memory.h"

/* Ends the thread's wait, if it has one, and starts another unless that is USER. */
static __always_inline void change_wait(struct easey_thread *thread, __u32 next)
{
    struct easey_totals *sums = cpu_totals();
    __u64 stamp = (bpf_ktime_get_ns() / 1000 << EASEY_WAIT_OPEN_BITS) - 1;
    __u32 previous = thread->wait;
    if (!sums)
        return;
    if (previous != EASEY_ACTIVITY_USER && previous < EASEY_ACTIVITIES)
        sums->waits[previous] += stamp;
    if (next != EASEY_ACTIVITY_USER && next < EASEY_ACTIVITIES)
        sums->waits[next] -= stamp;
    thread->wait = next;
}

static __always_inline __u32 reason_to_wait(struct task_struct *task,
                                            const struct easey_thread *thread, bool preempted)
{
    __u32 state = task_state(task);
    if (preempted || state == 0)
        return EASEY_ACTIVITY_RUNQUEUE;
    __u32 activity = kernel_activity(task, thread);
    if (activity != EASEY_ACTIVITY_SWAP && BPF_CORE_READ_BITFIELD_PROBED(task, in_iowait))
        return EASEY_ACTIVITY_FILE;
    /* Storage is waited for uninterruptibly; a terminal is not. */
    if (activity == EASEY_ACTIVITY_FILE && !(state & TASK_UNINTERRUPTIBLE))
        return EASEY_ACTIVITY_KERNEL;
    return activity;
}

SEC("raw_tp/sched_switch")
int on_switch(struct bpf_raw_tracepoint_args *ctx)
{
    struct easey_thread *thread = thread_find((struct task_struct *)ctx->args[2]);
    if (thread)
        change_wait(thread, EASEY_ACTIVITY_USER);

    struct easey_totals *sums = cpu_totals();
    if (!in_scope() || !sums)
        return 0;
    struct task_struct *task = current_task();
    thread = thread_get(task);
    if (!thread)
        return 0;
    __u32 reason = reason_to_wait(task, thread, ctx->args[0] != 0);
    sums->switches += reason != EASEY_ACTIVITY_RUNQUEUE;
    change_wait(thread, reason);
    note_memory(task, thread, sums, false);
    return 0;
}

SEC("raw_tp/sched_wakeup")
int on_wakeup(struct bpf_raw_tracepoint_args *ctx)
{
    struct easey_thread *thread = thread_find((struct task_struct *)ctx->args[0]);
    if (thread && thread->wait != EASEY_ACTIVITY_USER)
        change_wait(thread, EASEY_ACTIVITY_RUNQUEUE);
    return 0;
}
