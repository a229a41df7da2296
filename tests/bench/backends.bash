# The two backends against each other.
# shellcheck disable=SC2154 # scripts/bench sets the variables

bench_backends() {
    local case backend
    echo "memory_share by backend, median of $rounds interleaved runs:"
    printf '  %-26s %6s %6s %10s\n' kernel bpf perf difference
    for case in "chase 131072 1 4" "triad 262144 1 0" "stencil-3d 262144 2 0" "spmv-random 131072 1 0" \
        "alternating 262144 1 8" "gemm-tiled 32768 1 0" "syscalls 262144 1 0"; do
        rm -f ./*.shares
        for _ in $(seq "$rounds"); do
            for backend in bpf perf; do
                # shellcheck disable=SC2086 # the case has several words
                "$probe" exec --backend $backend --until-stable --json - -- "$build/tests/kernel" run $case 60 \
                    2>/dev/null | jq .verdict.memory_share >>$backend.shares
            done
        done
        awk -v name="$case" -v a="$(median <bpf.shares)" -v b="$(median <perf.shares)" \
            'BEGIN { printf "  %-26s %6.2f %6.2f %10.2f\n", name, a, b, (a > b ? a - b : b - a) }'
    done
}
