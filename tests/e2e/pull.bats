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

expect_pulled() {
    profile pull "$@"
    expect_status 0
    cmp "$PAYLOAD" "$(jq -r .root <<<"$output")/bin/payload"
}

use_registry() {
    start_registry "$PWD/registry"
    push layout:1 app:1 "$@"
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

@test "a registry that wants a token gets one" {
    use_registry
    make_token . app
    jq -Rc '{access_token: .}' token | answer issuer/token 200
    start_canned issuer
    start_registry "$PWD/registry" "auth: {token: {realm: \"http://$(cat issuer/address)/token\",
        service: test registry, issuer: tests, rootcertbundle: \"$PWD/cert.pem\"}}"
    expect_pulled "$REGISTRY/app:1"
    grep -F 'GET /token?scope=repository%3Aapp%3Apull&service=test%20registry ' issuer/requests
    expect_error 1 401 "private or does not exist" -- pull "$REGISTRY/secret:1"
}

@test "an image is downloaded and unpacked once, however many ask at once" {
    use_registry
    local pullers=() puller
    for _ in {1..8}; do
        become_probe pull "$REGISTRY/app:1" &
        pullers+=($!)
    done
    for puller in "${pullers[@]}"; do
        wait "$puller"
    done
    expect_pulled oci:layout
    wait_until grep -q "\"GET /v2/app/blobs/$LAYER" "$REGISTRY_LOG"
    [[ $(grep -c "\"GET /v2/app/blobs/$LAYER" "$REGISTRY_LOG") == 1 ]]
    [[ $(find "$EASEY_CACHE/roots" -mindepth 1 -maxdepth 1 | wc -l) == 1 ]]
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

@test "a redirect loop or to a file, a cut connection and a server error each say so" {
    use_canned
    head -c 9000 "$BLOB" >"$BLOB.once"
    expect_error 1 "no complete answer" -- pull "$IMAGE"
    answer "$BLOB.once" 503 </dev/null
    expect_error 1 503 "try again later" -- pull "$IMAGE"
    answer "$BLOB.once" 302 "Location: file://$PWD/layout/index.json" </dev/null
    expect_error 1 "refusing to follow" -- pull "$IMAGE"
    answer canned/v2/app/manifests/1.once 302 "Location: /loop" </dev/null
    answer canned/loop 302 "Location: /loop" </dev/null
    expect_error 1 "more than 10 times" -- pull "$IMAGE"
    answer "$BLOB.once" 429 "Retry-After: 1" </dev/null
    expect_pulled "$IMAGE"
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
