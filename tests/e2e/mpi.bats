#!/usr/bin/env bats
# The probe under a launcher, and a launcher under the probe.
# shellcheck disable=SC2154 # bats sets $stderr
load common

setup() {
    root_setup
}

launch() {
    run --separate-stderr bash -c "echo \$\$ >$CGROUP/cgroup.procs; exec \"\$@\"" - "${AS_USER[@]}" \
        mpirun.mpich -n 2 "$PROBE" "$@" 3>&- </dev/null
}

check_ranks() {
    launch run --json - oci:layout
    expect_status 0
    expect_json '.run.ended == "stable"' '.balance | .ranks == 2 and .rank_imbalance > 0.25' \
        '.time.communication | . > 0.25 and . < 0.7' '.warnings | all(test("ranks reported") | not)'
    [[ $(grep -c ^Verdict <<<"$stderr") == 1 && $(find "$EASEY_STORE/profiles" -type f | wc -l) == 1 ]]
    [[ -z $(ls "$EASEY_STORE/launches") ]]
    expect_nothing_left
}

@test "containers as ranks reach each other, stop together and give one report" {
    "$ROOT/scripts/make-image" layout:1 "$BUILD/tests/lopsided-mpi"
    check_ranks
    drop_root
    check_ranks
}

@test "plain commands as ranks that finish give one report" {
    launch exec --json - -- "$PAYLOAD" spin 1000
    expect_status 0
    expect_json '.balance.ranks == 2' '.verdict.class == "cpu"' '.run.exit_code == 0'
}

@test "a rank that is done before the first has started still counts" {
    export SLURM_JOB_ID=7 SLURM_STEP_ID=0 SLURM_STEP_NUM_TASKS=2
    SLURM_PROCID=1 run -0 probe exec -- true
    [[ -z $output ]]
    SLURM_PROCID=0 profile exec -- true
    expect_json '.balance.ranks == 2' '.warnings == []'
}

@test "a batch script's variables do not make a rank" {
    SLURM_PROCID=1 SLURM_NTASKS=4 SLURM_JOB_ID=7 profile exec -- true
    expect_json '.warnings == []'
}

@test "exec of srun says that it sees only srun, and gives the command that works" {
    install /bin/true srun
    profile exec -- ./srun -N 2 --mpi=pmix --partition big --exclusive ./solver -n 'a b'
    expect_text "$stderr" "sees only srun" \
        "./srun -N 2 --mpi=pmix --partition big --exclusive easey-probe exec -- ./solver -n 'a b'"
}
