# A query over many profiles.
# shellcheck disable=SC2154 # scripts/bench sets the variables

bench_history() {
    local count
    mkdir -p many
    echo "history with a condition, over copies of a profile of $(($(stat -c %s "$root/tests/formats/profile-1-tuned.json") / 1024)) KiB, median of 3:"
    for count in 10000 100000; do
        awk -v count=$count 'BEGIN { RS = "^$" } { for (i = 0; i < count; i++) { file = "many/" i ".json"; printf "%s", $0 >file; close(file) } }' \
            "$root/tests/formats/profile-1-tuned.json"
        sync
        for _ in 1 2 3; do
            seconds_of "$probe" history many --where 'verdict.memory_share<0.5' --sort -seconds
        done | median | xargs printf '  %6d profiles: %.2f s\n' $count
    done
}
