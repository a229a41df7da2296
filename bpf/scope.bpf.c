/* Opens the scope when the payload is executed, and holds the settings. */
#include "memory.h"

/* The kernel lets only programs under a GPL-compatible licence read its memory. */
char LICENSE[] SEC("license") = "Dual BSD/GPL";

const volatile __u32 agent_pid_namespace = 0;
const volatile __u8 syscall_kinds[EASEY_SYSCALL_SLOTS] = {0};
volatile __u64 started_ns = 0;
/* When syscalls were last attached again, after a pause. */
volatile __u64 window_ns = 0;

SEC("raw_tp/sched_process_exec")
int on_exec(void *ctx __attribute__((unused)))
{
    if (!in_cgroup() || started_ns)
        return 0;
    struct task_struct *task = current_task();
    struct easey_thread *thread = thread_get(task);
    if (thread)
        thread->page_faults = task_page_faults(task);
    started_ns = bpf_ktime_get_ns();
    return 0;
}
