#!/usr/bin/env bats
# The scripts that measure, on a few of their cases, and the cap on the default duration.
# shellcheck disable=SC2154 # bats sets $stderr
load ../e2e/common

setup() {
    root_setup
}

@test "measure-training measures labels and features anew, and fits a model to them" {
    EASEY_PROBE=$PROBE "$ROOT/scripts/measure-training" --work work --output fitted \
        --only '^(tally|paths|decode|scatter)\.(32|256|1024|3072|131072|262144)k'
    jq -e '.training.families == 4 and .training.rows >= 20' fitted/model.json
    awk -F , '$2 ~ /^tally.262144k/ { found = $4 > 0.35 } END { exit !found }' fitted/training.csv
}

@test "evaluate labels and profiles a real program, and prints the rules beside the model" {
    EASEY_PROBE=$PROBE run -0 "$ROOT/scripts/evaluate" --work work --only sysbench-random-read labels profiles report
    expect_text "$output" sysbench-random-read "resident-size rule" "load-share rule"
    jq -e '.truth > 0.35 and .estimate > 0.35' work/rows.json
}

@test "endless set-up extends the default duration to its cap, and no further" {
    profile exec --until-stable -- /usr/bin/python3 -c "
import time
kept = []
while True: kept.append(b'x' * 400000); time.sleep(0.02)"
    expect_json '.run | .ended == "duration" and .seconds >= 60 and .seconds < 90' '.verdict.still_setup'
}
