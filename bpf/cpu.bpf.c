/* Timer samples: the only records that leave the kernel one by one. */
#include "memory.h"

/* User space sets the size. */
struct {
    __uint(type, BPF_MAP_TYPE_RINGBUF);
} samples SEC(".maps");

/* The verifier allows only plain loads from the context, so each register is read by itself. */
static __always_inline void copy_registers(__u64 *out, const volatile struct saved_registers *regs)
{
    out[0] = regs->ax;
    out[1] = regs->cx;
    out[2] = regs->dx;
    out[3] = regs->bx;
    out[4] = regs->sp;
    out[5] = regs->bp;
    out[6] = regs->si;
    out[7] = regs->di;
    out[8] = regs->r8;
    out[9] = regs->r9;
    out[10] = regs->r10;
    out[11] = regs->r11;
    out[12] = regs->r12;
    out[13] = regs->r13;
    out[14] = regs->r14;
    out[15] = regs->r15;
}

SEC("perf_event")
int on_sample(struct bpf_perf_event_data *ctx)
{
    struct easey_totals *sums = cpu_totals();
    if (!in_scope() || !sums)
        return 0;
    struct task_struct *task = current_task();
    struct easey_thread *thread = thread_get(task);
    struct easey_sample sample = {
        .tid = (__u32)bpf_get_current_pid_tgid(),
        .exec_id = (__u32)BPF_CORE_READ(task, self_exec_id),
        .cpu = (__u16)bpf_get_smp_processor_id(),
        .activity = EASEY_ACTIVITY_KERNEL,
    };
    __u64 wakeup = BPF_RB_NO_WAKEUP;

    /* Kernel addresses have the top bit set. */
    if ((__s64)ctx->regs.ip >= 0) {
        sample.activity = EASEY_ACTIVITY_USER;
        sample.ip = ctx->regs.ip;
        copy_registers(sample.registers, &ctx->regs);
    }
    if (thread) {
        sample.pid = thread->pid;
        note_memory(task, thread, sums, true);
        if (sample.activity != EASEY_ACTIVITY_USER) {
            sample.activity = (__u16)kernel_activity(task, thread);
        } else if (thread->sampled_exec_id != sample.exec_id) {
            /* A new program may not live until the next drain, and its mappings go with it. */
            thread->sampled_exec_id = sample.exec_id;
            wakeup = BPF_RB_FORCE_WAKEUP;
        }
    }
    if (bpf_ringbuf_output(&samples, &sample, sizeof sample, wakeup) != 0)
        sums->lost_samples++;
    return 0;
}
