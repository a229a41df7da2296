#!/usr/bin/env bats
# Archives, local stores, platforms, the unpacked tree, and the cache. Needs no root.
# shellcheck disable=SC2154,SC2016 # bats sets $stderr; the scripts expand their own variables
load common
load servers

setup() {
    common_setup
    make_layout layout:1 --config.cmd ls
}

copy() {
    skopeo --insecure-policy copy --quiet "$@"
}

@test "OCI and Docker archives, compressed or not, are read once" {
    copy oci:layout:1 oci-archive:oci.tar:v1
    copy oci:layout:1 docker-archive:docker.tar:site.example/app:1
    gzip -k docker.tar
    for name in oci-archive:oci.tar{,:v1} docker-archive:docker.tar{,.gz,:app:1}; do
        EASEY_CACHE=$(mktemp -d -p .) expect_pulled "$name"
    done
    expect_pulled docker-archive:docker.tar
    strace -f -o trace -e trace=rename "$PROBE" pull docker-archive:docker.tar
    run ! grep import trace
}

@test "a bad archive is named, and one that changes is read again" {
    copy oci:layout:1 docker-archive:app.tar:app:1
    head -c 100000 app.tar >cut.tar
    tar cf plain.tar layout/oci-layout
    expect_error 2 "not a whole tar" -- pull docker-archive:cut.tar
    expect_error 2 "holds no image" -- pull oci-archive:plain.tar
    expect_error 2 "no such image" docker.io/library/app:1 -- pull docker-archive:app.tar:other
    expect_error 2 "No such file" -- pull docker-archive:absent.tar
    expect_error 2 "docker-archive:./app.tar" -- pull ./app.tar
    expect_pulled docker-archive:app.tar
    cp cut.tar app.tar
    expect_error 2 "not a whole tar" -- pull docker-archive:app.tar
}

@test "an image in Podman's store is used from there, and what podman save writes is read" {
    needs_root
    use_own_podman
    copy oci:layout:1 docker-archive:app.tar:localhost/mine:1
    podman load -q -i app.tar
    expect_pulled --pull never mine:1
    expect_error 1 "not in the cache" -- pull --pull never mine:2
    podman save -q --format oci-archive -o saved.tar mine:1
    EASEY_CACHE=$PWD/other expect_pulled oci-archive:saved.tar
}

@test "so is one in Docker's" {
    copy oci:layout:1 docker-archive:app.tar
    mkdir bin
    printf '#!/bin/sh\ncase $1 in image) echo amd64 sha256:1 ;; save) cat %s/app.tar ;; esac\n' "$PWD" | install /dev/stdin bin/docker
    install /bin/false bin/podman
    PATH=$PWD/bin:$PATH DOCKER_HOST=unix://$PWD/none expect_pulled --pull never mine:1
}

listing() {
    (cd "$1" && find . -mindepth 1 -printf '%p %y %m %n %l\n' | awk '$2 == "d" { $4 = "" } 1' | sort &&
        find . -type f -exec stat -c '%n %Y' {} + -exec md5sum {} + | sort)
}

add_layer() {
    tar --format=pax --sparse -C "$1" -cf "$1.tar" "${@:2}"
    umoci raw add-layer --image layout:1 "$1.tar"
}

@test "the tree is the one that umoci unpacks" {
    local long
    long=$(printf 'ü%.0s' {1..100})
    mkdir -p one/{d/sub,gone,sealed,"$long/$long",was-directory} two/{d,sealed,was-file}
    for file in d/old d/sub/old gone/x sealed/a "$long/$long/日本語 name" linked was-file was-directory/x hidden; do
        echo "$file" >"one/$file"
    done
    ln one/linked one/twin
    ln -s /d one/absolute
    truncate -s 50M one/sparse
    echo end >>one/sparse
    mkfifo one/pipe
    echo new | tee two/{d/new,sealed/b,was-directory,was-file/y,source} >/dev/null
    touch two/{d/.wh..wh..opq,.wh.gone,.wh.hidden}
    ln two/source two/linked
    chmod 555 {one,two}/sealed
    add_layer one .
    add_layer two --no-recursion d d/new d/.wh..wh..opq .wh.gone .wh.hidden sealed sealed/b was-directory \
        was-file was-file/y source linked
    umoci unpack --rootless --image layout:1 bundle
    expect_pulled oci:layout
    diff <(listing bundle/rootfs) <(listing "$(jq -r .root <<<"$output")")
    (($(du -sk "$EASEY_CACHE" | cut -f 1) < 20000))
}

@test "a file past the limit is refused before it is written" {
    mkdir huge
    truncate -s 600G huge/file
    add_layer huge file
    expect_error 1 "past the limit of 512 GiB" --mount -- pull oci:layout
}

@test "images lists the cache, and pruning keeps what other images need" {
    start_registry "$PWD/registry"
    umoci config --image layout:1 --tag 2 --config.cmd pwd
    push layout:1 app:1
    push layout:2 app:2
    expect_pulled "$REGISTRY/app:1"
    expect_pulled "$REGISTRY/app:2"
    profile images
    expect_json '.images | length == 2 and all(.bytes > 1e6 and (.in_use or .removed | not))'
    profile images --prune --unused-for 1d
    expect_json '.images == [] and .freed_bytes == 0'
    profile images --prune "$REGISTRY/app:1"
    expect_json '.images | length == 1 and .[0].removed'
    expect_error 1 "not in the cache" "easey-probe pull" -- pull --pull never "$REGISTRY/app:1"
    expect_pulled --pull never "$REGISTRY/app:2"
    expect_error 2 "absent is not in the cache" -- images --prune absent
    profile images prune
    expect_json '.freed_bytes > 1e6'
    [[ $(find "$EASEY_CACHE" -type f) == "$EASEY_CACHE/lock" ]]
}

@test "a cache that is read-only still runs what was pulled" {
    needs_root
    expect_pulled oci:layout
    run --separate-stderr unshare --mount sh -ec 'mount --bind -o ro "$EASEY_CACHE" "$EASEY_CACHE"
        "$0" run --pull never oci:layout -- echo ran' "$PROBE"
    [[ $status == 0 && $stderr == ran ]]
}

@test "pruning never removes what is in use" {
    needs_root
    mkfifo input
    become_probe run --full oci:layout -- sh -c 'echo ready; cat; cat /etc/passwd' <>input &>log &
    wait_until grep -qs ready log
    profile images --prune
    expect_json '.images[0] | .in_use and (.removed | not)' '.freed_bytes == 0'
    [[ $(find "$EASEY_CACHE/roots" -name passwd) ]]
    kill $!
    wait $! || true
    profile images --prune
    expect_json '.images[0].removed'
}
