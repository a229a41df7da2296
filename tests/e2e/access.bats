#!/usr/bin/env bats
# Credentials, certificates and proxies. Needs no root.
# shellcheck disable=SC2154 # bats sets $stderr
load common
load servers

setup() {
    common_setup
    make_layout layout:1 --config.cmd ls
    start_registry "$PWD/registry"
    push layout:1 team/app:1
}

require_password() {
    htpasswd -Bbc passwords ada secret
    start_registry "$PWD/registry" "auth: {htpasswd: {realm: tests, path: \"$PWD/passwords\"}}"
    IMAGE=$REGISTRY/team/app:1
}

write() {
    mkdir -p "$(dirname "$1")"
    echo "$2" >"$1"
}

@test "what a real login stored is found in each usual place" {
    require_password
    expect_error 1 401 "podman login $REGISTRY" -- pull "$IMAGE"
    skopeo login --tls-verify=false --authfile auth.json -u ada -p secret "$REGISTRY"
    expect_pulled --authfile auth.json "$IMAGE"
    REGISTRY_AUTH_FILE=auth.json expect_pulled "$IMAGE"
    for place in "$XDG_RUNTIME_DIR/containers/auth.json" ~/.docker/config.json ~/.apptainer/docker-config.json; do
        install -D auth.json "$place"
        expect_pulled "$IMAGE"
        rm "$place"
    done
}

@test "the entry for the namespace wins, and wrong or unreadable credentials are named" {
    require_password
    write ~/.docker/config.json "{\"auths\": {\"https://$REGISTRY/v2/\": {\"auth\": \"$(printf ada:old | base64)\"},
        \"$REGISTRY/team\": {\"username\": \"ada\", \"password\": \"secret\"}}}"
    expect_pulled "$IMAGE"
    expect_error 1 401 .docker/config.json "log in again" -- pull "$REGISTRY/teammate/app:1"
    write ~/.docker/config.json '{"auths": '
    expect_error 1 401 config.json "ends early" -- pull "$IMAGE"
}

@test "a credential helper is asked, by host or for all" {
    require_password
    mkdir bin
    install /dev/stdin bin/docker-credential-vault <<SCRIPT
#!/bin/sh
[ "\$1 \$(cat)" = "get $REGISTRY" ] && echo '{"Username": "ada", "Secret": "secret"}'
SCRIPT
    write ~/.docker/config.json "{\"credHelpers\": {\"$REGISTRY\": \"vault\"}, \"credsStore\": \"absent\"}"
    PATH=$PWD/bin:$PATH expect_pulled "$IMAGE"
    write ~/.docker/config.json "{\"auths\": {\"$REGISTRY\": {}}, \"credsStore\": \"vault\"}"
    PATH=$PWD/bin:$PATH expect_pulled "$IMAGE"
    expect_error 1 "docker-credential-vault, which is not installed" -- pull "$IMAGE"
}

@test "a token service is asked anonymously, with a password, or with a refresh token" {
    make_token . team/app
    jq -Rc '{access_token: .}' token | answer issuer/token 200
    start_canned issuer
    start_registry "$PWD/registry" "auth: {token: {realm: \"http://$(cat issuer/address)/token\", service: \"test registry\", issuer: tests, rootcertbundle: \"$PWD/cert.pem\"}}"
    expect_pulled "$REGISTRY/team/app:1"
    grep -F 'GET /token?scope=repository%3Ateam%2Fapp%3Apull&service=test%20registry ' issuer/requests
    expect_error 1 401 "private or does not exist" -- pull "$REGISTRY/secret:1"
    write ~/.docker/config.json "{\"auths\": {\"$REGISTRY\": {\"auth\": \"YTpi\"}}}"
    expect_pulled "$REGISTRY/team/app:1"
    grep "Authorization: Basic YTpi" issuer/requests
    write ~/.docker/config.json "{\"auths\": {\"$REGISTRY\": {\"identitytoken\": \"a+b\"}}}"
    expect_pulled "$REGISTRY/team/app:1"
    grep "refresh_token=a%2Bb" issuer/requests
}

@test "a site's own authority is trusted once it is named" {
    openssl req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=tests -addext subjectAltName=IP:127.0.0.1 \
        -keyout key.pem -out ca.crt
    REGISTRY_HTTP_TLS_CERTIFICATE=$PWD/ca.crt REGISTRY_HTTP_TLS_KEY=$PWD/key.pem start_registry "$PWD/registry"
    IMAGE=$REGISTRY/team/app:1
    expect_error 1 certificate --ca-file -- pull "$IMAGE"
    expect_error 1 "no PEM certificate" -- pull --ca-file layout/index.json "$IMAGE"
    expect_pulled --ca-file ca.crt "$IMAGE"
    EASEY_CA_FILE=ca.crt expect_pulled "$IMAGE"
    SSL_CERT_FILE=ca.crt expect_pulled "$IMAGE"
    install -D ca.crt ~/.config/containers/certs.d/"$REGISTRY"/ca.crt
    expect_pulled "$IMAGE"
}

@test "the proxy variables are obeyed, in either case, but not for loopback" {
    serve_layout layout proxy
    start_canned proxy
    local address
    address=http://$(cat proxy/address)
    http_proxy=$address expect_pulled --plain-http registry.invalid/app:1
    grep "GET http://registry.invalid/v2/app/manifests/1" proxy/requests
    HTTP_PROXY=$address expect_pulled --plain-http other.invalid/app:1
    https_proxy=$address expect_error 1 proxy -- pull registry.invalid/app:1
    grep "CONNECT registry.invalid:443" proxy/requests
    http_proxy=$address https_proxy=$address expect_pulled "$REGISTRY/team/app:1"
}
