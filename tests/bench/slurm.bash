# How long the prolog takes, and merging.
# shellcheck disable=SC2154 # scripts/bench sets the variables

# in_site COMMAND...: with our own /etc/easey-probe, and no network on which to find a controller.
in_site() {
    # shellcheck disable=SC2016 # for the inner shell
    unshare --mount --net sh -c 'mount -t overlay overlay -o "lowerdir=$0:/etc" /etc && exec "$@"' "$work/site" "$@"
}

make_site() {
    mkdir -p site/easey-probe
    jq -n --arg work "$work" '{spool: "\($work)/spool", store: "\($work)/jobs", wait_seconds: 1, share: 1e-9}' >site/easey-probe/slurm.json
}

bench_prolog() {
    make_site
    # shellcheck disable=SC2016 # for the inner shell
    in_site bash -c 'for job in {1..51}; do
        before=$EPOCHREALTIME; SLURM_JOB_ID=$job "$0"; echo "$before $EPOCHREALTIME"; sleep 0.1
    done' "$build/slurm/prolog" | awk '{ print 1000 * ($2 - $1) }' | sort -g >prolog.ms
    printf 'The prolog returns in %.1f ms (median of 51; the slowest took %.1f ms)\n' "$(median <prolog.ms)" "$(tail -n 1 prolog.ms)"
}

# merge_parts JOBS NODES
merge_parts() {
    local job node part of_job
    rm -rf jobs
    part=$(jq --argjson nodes "$2" '.job += {id: "@JOB@", nodes: $nodes, node_list: null} | .host.name = "@NODE@"' "$root/tests/formats/part-1.json")
    for job in $(seq "$1"); do
        mkdir -p "jobs/parts/$job.0"
        of_job=${part/@JOB@/$job}
        for node in $(seq "$2"); do
            echo "${of_job/@NODE@/n$node}" >"jobs/parts/$job.0/n$node.json"
        done
    done
    sync
    printf '  %4d jobs of %4d nodes: %.2f s\n' "$1" "$2" "$(seconds_of in_site env SLURM_CONF=/dev/null "$probe" slurm collect --patience 0 2>/dev/null)"
    [[ $(find jobs/jobs -name '*.json' | wc -l) == "$1" ]]
}

bench_merge() {
    make_site
    echo "slurm collect, on 1,000 parts:"
    merge_parts 1 1000
    merge_parts 1000 1
}
