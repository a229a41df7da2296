# Registries and other servers, on free loopback ports.

# start_registry DIR [YAML]: a real registry that keeps its data in DIR. Sets REGISTRY.
start_registry() {
    local log config
    mkdir -p "$1"
    log=$(mktemp -p "$1" log.XXXXXX)
    config=$log.yml
    cat >"$config" <<YAML
version: 0.1
storage: {filesystem: {rootdirectory: "$1"}}
http: {addr: "127.0.0.1:0"}
${2:-}
YAML
    start_helper docker-registry serve "$config" >"$log" 2>&1
    wait_until grep -q 'listening on' "$log"
    REGISTRY=$(grep -o 'listening on [0-9.:]*' "$log" | cut -d ' ' -f 3)
    export REGISTRY SERVER_LOG=$log
}

# push LAYOUT:TAG NAME:TAG [skopeo options]
push() {
    skopeo --insecure-policy copy --quiet --dest-tls-verify=false "${@:3}" "oci:$1" "docker://$REGISTRY/$2"
}

# start_canned DIR: prints HOST:PORT to DIR/address.
start_canned() {
    mkdir -p "$1"
    start_helper "$BUILD/tests/canned-http" "$1" >"$1/port"
    wait_until test -s "$1/port"
    echo "127.0.0.1:$(cat "$1/port")" >"$1/address"
}

# answer FILE STATUS [HEADER...] < BODY
answer() {
    mkdir -p "$(dirname "$1")"
    { printf '%s\r\n' "HTTP/1.1 $2 -" "Connection: close" "${@:3}" "" && cat; } >"$1"
}

# serve_layout LAYOUT DIR: lays out the layout's one image as app:1 for the canned server.
serve_layout() {
    local blob size
    for blob in "$1"/blobs/sha256/*; do
        size=$(stat -c %s "$blob")
        answer "$2/v2/app/blobs/sha256:${blob##*/}" 200 "Content-Length: $size" <"$blob"
    done
    answer "$2/v2/app/manifests/1" 200 <"$(manifest_of "$1")"
}

blob_path() {
    echo "$1/blobs/${2/://}"
}

manifest_of() {
    blob_path "$1" "$(jq -r '.manifests[0].digest' "$1/index.json")"
}

first_layer_of() {
    jq -r '.layers[0].digest' "$(manifest_of "$1")"
}

base64url() {
    basenc --base64url -w 0 | tr -d =
}

# make_token DIR REPOSITORY: writes a signed pull token to DIR/token and its signer to DIR/cert.pem.
make_token() {
    local header claims
    openssl req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=tests -keyout "$1/key.pem" -out "$1/cert.pem" 2>/dev/null
    header=$(jq -cjn --arg cert "$(openssl x509 -in "$1/cert.pem" -outform DER | base64 -w 0)" \
        '{typ: "JWT", alg: "RS256", x5c: [$cert]}' | base64url)
    claims=$(jq -cjn --arg name "$2" '{iss: "tests", aud: "test registry", sub: "", exp: (now + 3600 | floor),
        nbf: (now - 60 | floor), access: [{type: "repository", name: $name, actions: ["pull"]}]}' | base64url)
    echo "$header.$claims.$(printf %s "$header.$claims" | openssl dgst -sha256 -sign "$1/key.pem" | base64url)" >"$1/token"
}

# shellcheck disable=SC2154 # bats sets $output
expect_pulled() {
    profile pull "$@"
    expect_status 0
    cmp "$PAYLOAD" "$(jq -r .root <<<"$output")/bin/payload"
}
