#!/usr/bin/env bats
# shellcheck disable=SC2154,SC2016 # bats sets $stderr; the inner shell expands the variables
load common

setup() {
    root_setup
}

# doctor_after COMMAND: runs doctor in a mount namespace that COMMAND has spoilt.
doctor_after() {
    run --separate-stderr unshare --mount sh -c "$1"' && exec "$0" doctor --json -' "$PROBE"
}

expect_missing() {
    expect_status 1
    expect_json '.ready == false' \
        ".checks[] | select(.name == \"$1\") | .status == \"missing\" and (.detail | contains(\"$2\"))"
}

@test "a good host is ready, and is told to calibrate" {
    profile doctor
    expect_status 0
    expect_json .ready '.checks | map(select(.status != "ok") | .name) - ["model"] == ["targets"]'
    expect_text "$stderr" "can profile containers" calibrate
    expect_nothing_left
}

@test "each lack is named with its fix" {
    doctor_after 'for name in crun runc ch-run podman apptainer singularity; do
        ! path=$(command -v $name) || mount --bind /dev/null "$(realpath "$path")"; done'
    expect_missing runtime "apt install crun"
    doctor_after 'echo 0 >zero && mount --bind zero /proc/sys/user/max_user_namespaces'
    expect_missing runtime "sysctl user.max_user_namespaces"
    doctor_after 'mkdir "$EASEY_CACHE" && mount -t tmpfs -o ro none "$EASEY_CACHE"'
    expect_missing cache EASEY_CACHE
}

@test "what it can do without is a note, with its fix" {
    doctor_after 'mount -t tmpfs none /sys/kernel/btf'
    expect_json .ready '.checks[] | select(.name == "btf") | .status == "note" and (.detail | contains("--btf FILE"))'
    doctor_after 'findmnt -n -t cgroup2 -o TARGET | xargs umount -l'
    expect_json .ready '.checks[] | select(.name == "cgroup") | .status == "note" and (.detail | contains("mount -t cgroup2"))'
}
