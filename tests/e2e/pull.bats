#!/usr/bin/env bats
# Pulling from a real registry, and from a canned one that misbehaves. Needs no root.
# shellcheck disable=SC2154 # bats sets $stderr
load common
load servers

setup() {
    common_setup
    make_layout layout:1 --config.cmd ls
    LAYER=$(first_layer_of layout)
}

use_registry() {
    start_registry "$PWD/registry"
    push layout:1 app:1
}

use_canned() {
    serve_layout layout canned
    start_canned canned
    IMAGE=$(cat canned/address)/app:1
    BLOB=canned/v2/app/blobs/$LAYER
}

# put_index TAG ENTRIES: stores an index in the registry, and prints its descriptor.
put_index() {
    local type=application/vnd.oci.image.index.v1+json
    jq -n --arg type $type --argjson list "$2" '{schemaVersion: 2, mediaType: $type, manifests: $list}' >index.json
    curl -fsS --noproxy '*' -X PUT -H "Content-Type: $type" --data-binary @index.json "http://$REGISTRY/v2/app/manifests/$1"
    echo "{\"mediaType\": \"$type\", \"size\": $(stat -c %s index.json), \"digest\": \"sha256:$(sha256sum <index.json | cut -c-64)\"}"
}

# entry LAYOUT ARCHITECTURE [OS]
entry() {
    jq -c ".manifests[0] | del(.annotations) | .platform = {architecture: \"$2\", os: \"${3:-linux}\"}" "$1/index.json"
}

@test "OCI and Docker manifests, gzip and zstd layers, by tag and by digest" {
    use_registry
    push layout:1 docker:1 --format v2s2
    push layout:1 zstd:1 --dest-compress-format zstd --dest-compress
    expect_pulled "docker://$REGISTRY/app:1"
    EASEY_CACHE=$PWD/a expect_pulled "$REGISTRY/app@$(jq -r .digest <<<"$output")"
    EASEY_CACHE=$PWD/b expect_pulled "$REGISTRY/docker:1"
    EASEY_CACHE=$PWD/c expect_pulled --plain-http "$REGISTRY/zstd:1"
}

@test "a nested index leads to this platform, past others and attestations" {
    use_registry
    umoci init --layout other
    umoci new --image other:1
    push other:1 app:other
    local foreign inner
    foreign=$(put_index foreign "[$(entry other arm64), $(entry other unknown unknown)]")
    inner=$(put_index inner "[$(entry other ppc64le), $(entry layout amd64)]")
    put_index outer "[$(entry other unknown unknown), $foreign, $inner]"
    expect_pulled "$REGISTRY/app:outer"
    expect_error 1 "is for linux/arm64;" linux/amd64 -- pull "$REGISTRY/app:foreign"
}

@test "--platform chooses another architecture or variant, and the default is the baseline" {
    use_registry
    umoci init --layout other
    umoci new --image other:1
    umoci config --image other:1 --architecture arm64
    push other:1 app:other
    umoci config --image layout:1 --tag 3 --config.cmd tuned
    umoci rm --image layout:1
    push layout:3 app:3
    umoci init --layout empty
    umoci new --image empty:1
    push empty:1 app:empty
    put_index all "[$(entry layout amd64 | jq '.platform.variant = "v3"'), $(entry empty amd64), $(entry other arm64)]"
    expect_pulled --platform linux/amd64/v3 "$REGISTRY/app:all"
    for platform in linux/amd64 aarch64; do
        profile pull --platform $platform "$REGISTRY/app:all"
        [[ $status == 0 && -z $(ls "$(jq -r .root <<<"$output")") ]]
    done
    expect_error 1 "use one built for linux/s390x" -- pull --platform linux/s390x "$REGISTRY/app:all"
    expect_error 2 "write it as" -- pull --platform Linux/ "$REGISTRY/app:all"
    expect_error 125 "only linux/amd64" -- run --platform linux/arm64 "$REGISTRY/app:all"
}

@test "an image is downloaded and unpacked once, however many ask at once" {
    use_registry
    local pullers=() puller
    for _ in {1..16}; do
        become_probe pull "$REGISTRY/app:1" &
        pullers+=($!)
    done
    for puller in "${pullers[@]}"; do
        wait "$puller"
    done
    expect_pulled oci:layout
    wait_until grep -q "\"GET /v2/app/blobs/$LAYER" "$SERVER_LOG"
    [[ $(grep -c "\"GET /v2/app/blobs/$LAYER" "$SERVER_LOG") == 1 ]]
    [[ $(find "$EASEY_CACHE/roots" -mindepth 1 -maxdepth 1 -type d | wc -l) == 1 ]]
}

@test "a blob damaged in the registry is refused, and a later pull succeeds" {
    use_registry
    local stored=registry/docker/registry/v2/blobs/sha256/${LAYER:7:2}/${LAYER:7}/data
    cp "$stored" good
    printf x | dd of="$stored" bs=1 seek=5000 conv=notrunc status=none
    expect_error 1 "wrong digest" "push the image again" -- pull "$REGISTRY/app:1"
    cp good "$stored"
    expect_pulled "$REGISTRY/app:1"
}

@test "a manifest that is not the one asked for is refused" {
    use_canned
    cp canned/v2/app/manifests/1 "canned/v2/app/manifests/$LAYER"
    expect_error 1 "wrong digest" -- pull "${IMAGE%:1}@$LAYER"
    answer canned/v2/app/manifests/1 200 "Docker-Content-Digest: $LAYER" <"$(manifest_of layout)"
    expect_error 1 "wrong digest" -- pull "$IMAGE"
}

@test "a token is fetched when a blob needs it, and does not follow a redirect to another port" {
    use_canned
    mkdir storage
    mv "$BLOB" storage/blob
    start_canned storage
    echo '{"token": "sesame"}' | answer canned/token 200
    answer "$BLOB" 401 "WWW-Authenticate: Bearer realm=\"http://$(cat canned/address)/token\"" </dev/null
    answer "$BLOB.authorized" 307 "Location: http://$(cat storage/address)/blob" </dev/null
    expect_pulled "$IMAGE"
    grep -q "Authorization: Bearer sesame" canned/requests
    grep -q "GET /blob" storage/requests
    run ! grep -i authorization storage/requests
}

@test "a redirect loop or to a file is refused" {
    use_canned
    answer "$BLOB.once" 302 "Location: file://$PWD/layout/index.json" </dev/null
    expect_error 1 "refusing to follow" -- pull "$IMAGE"
    answer canned/v2/app/manifests/1.once 302 "Location: /loop" </dev/null
    answer canned/loop 302 "Location: /loop" </dev/null
    expect_error 1 "more than 10 times" -- pull "$IMAGE"
}

@test "a passing 429, 503 or cut is tried again, and a lasting one is named" {
    use_canned
    mv "$BLOB" good
    head -c 9000 good >cut-short
    answer busy 429 "Retry-After: 1" </dev/null
    answer broken 503 </dev/null
    for fault in busy broken cut-short; do
        cp $fault "$BLOB"
        EASEY_CACHE=$PWD/$fault.cache expect_error 1 "try again" -- pull "$IMAGE"
        cp $fault "$BLOB.once"
        cp good "$BLOB"
        EASEY_CACHE=$PWD/$fault.cache expect_pulled "$IMAGE"
    done
}

@test "a stalled server is given up on, and after that or kill -9 the pull resumes" {
    use_canned
    head -c 500000 "$BLOB" >"$BLOB.stall"
    become_probe pull "$IMAGE" &
    wait_until eval "find '$EASEY_CACHE' -name '*.partial' -size +400k | grep -q ."
    kill -9 $!
    : >"$BLOB.stall"
    expect_error 1 "stalled for 1 s" "goes on from where" -- pull --stall-timeout 1 "$IMAGE"
    use_registry
    expect_pulled "$REGISTRY/app:1"
    wait_until grep -q "\"GET /v2/app/blobs/$LAYER HTTP/1.1\" 206" "$SERVER_LOG"
}

@test "a partial download that is damaged is fetched anew" {
    use_registry
    mkdir -p "$EASEY_CACHE/blobs/sha256"
    echo damaged >"$(blob_path "$EASEY_CACHE" "$LAYER").partial"
    expect_pulled "$REGISTRY/app:1"
}

@test "layers download side by side" {
    umoci insert --rootless --image layout:1 layout/oci-layout /second
    use_canned
    : >"$BLOB.stall"
    become_probe pull --stall-timeout 10m "$IMAGE" &
    echo $! >>helpers
    wait_until test -e "$(blob_path "$EASEY_CACHE" "$(jq -r '.layers[1].digest' "$(manifest_of layout)")")"
}

@test "a full disk is named, and the cache works once there is room" {
    needs_root
    use_registry
    mkdir "$EASEY_CACHE"
    # shellcheck disable=SC2016 # the inner shell expands the variables
    run --separate-stderr unshare --mount sh -c 'mount -t tmpfs -o size=512k none "$EASEY_CACHE"
        for size in 2m 64m; do "$0" pull "$1" && exit 1; mount -o remount,size=$size "$EASEY_CACHE"; done
        "$0" pull "$1"' "$PROBE" "$REGISTRY/app:1"
    expect_status 0
    expect_text "${stderr_lines[0]}" "No space left" "images --prune"
    expect_text "${stderr_lines[1]}" "No space left" EASEY_CACHE
}

@test "schema 1, an oversized manifest and a digest that is a path are refused" {
    use_canned
    echo '{"schemaVersion": 1, "fsLayers": []}' | answer canned/v2/app/manifests/old 200
    head -c 5000000 /dev/zero | answer canned/v2/app/manifests/huge 200
    jq '.layers[0].digest = "sha256:../../../x"' "$(manifest_of layout)" | answer canned/v2/app/manifests/path 200
    expect_error 1 "schema 1" -- pull "${IMAGE%:1}:old"
    expect_error 1 "larger than 4.0 MiB" -- pull "${IMAGE%:1}:huge"
    expect_error 1 "not a digest" -- pull "${IMAGE%:1}:path"
}

@test "a registry that is not there is named" {
    use_canned
    stop_helpers .
    wait_until eval "! curl -s --noproxy '*' $(cat canned/address)"
    expect_error 1 "cannot pull $IMAGE" "check the host name" -- pull "$IMAGE"
}

@test "what a killed pull left is cleared" {
    expect_pulled oci:layout
    local root
    root=$(jq -r .root <<<"$output")
    mv "$root" "$root.partial"
    touch "$root.partial/stale" "$root.lock"
    expect_pulled oci:layout
    [[ ! -e $root/stale && ! -e $root.partial && ! -e $root.lock ]]
}

@test "a terminal gets a progress bar, and a pipe does not" {
    use_registry
    LC_ALL=C script -qec "'$PROBE' pull $REGISTRY/app:1" typescript </dev/null
    grep -E 'Pulling +#{40} 100%' typescript
    EASEY_CACHE=$PWD/other run probe pull "$REGISTRY/app:1"
    [[ ${#lines[@]} == 1 && $output != *Pulling* ]]
}

@test "a layout's tags are listed when the choice is unclear or wrong" {
    make_layout layout:2
    expect_error 2 "several images" "1, 2" -- pull oci:layout
    expect_error 2 "no such tag" "1, 2" -- pull oci:layout:3
    expect_error 2 "oci:./layout" -- pull ./layout
    expect_pulled oci:layout:2
}
