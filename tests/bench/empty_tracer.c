/* empty-tracer COMMAND...: runs it with a BPF program that does nothing on both syscall
 * tracepoints. */
#include <bpf/bpf.h>
#include <err.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    const struct bpf_insn return_zero[] = {{.code = BPF_ALU64 | BPF_MOV | BPF_K},
                                           {.code = BPF_JMP | BPF_EXIT}};
    const char *const tracepoints[] = {"sys_enter", "sys_exit"};
    if (argc < 2)
        errx(2, "usage: empty-tracer COMMAND...");
    for (size_t i = 0; i < 2; i++) {
        int program = bpf_prog_load(BPF_PROG_TYPE_RAW_TRACEPOINT, "empty", "Dual BSD/GPL",
                                    return_zero, 2, NULL);
        /* The copy outlives the exec. */
        if (dup(bpf_raw_tracepoint_open(tracepoints[i], program)) < 0)
            err(1, "cannot attach to %s", tracepoints[i]);
    }
    execvp(argv[1], argv + 1);
    err(127, "%s", argv[1]);
}
