#!/usr/bin/env bats
# The same binary on another kernel. tests/long has the other guests, and more tests in each.
load common

@test "Linux 6.1 with only cgroup v2" {
    needs_root
    in_guest 6.1 v2 quick-guest
}
