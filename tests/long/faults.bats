#!/usr/bin/env bats
# Many more kills, and fuzzing with new inputs each time.
load ../e2e/common
load ../e2e/kills

@test "kill -9 at 200 random moments leaves nothing" {
    root_setup
    make_root root
    kill_at_random 200
}

@test "what is parsed survives a minute of fuzzing each" {
    "$ROOT/scripts/fuzz" --seconds 60
}
