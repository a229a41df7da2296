# Pulling against other tools, and the start of a cached image.
# shellcheck disable=SC2154 # scripts/bench sets the variables

# Five layers of about 100 MB each, from this machine's own files.
make_large_image() {
    local layer
    find /usr/lib /usr/bin /usr/include /usr/share -type f -size -20M -printf '%s %p\n' |
        awk '(total += $1) < 5e8 { print substr($0, index($0, " ") + 2) > ("files." int(total / 1e8)) }'
    umoci init --layout layout
    umoci new --image layout:1
    for layer in files.*; do
        tar -C / -cf layer.tar --hard-dereference --verbatim-files-from -T "$layer"
        umoci raw add-layer --image layout:1 layer.tar
    done
}

start_registry() {
    printf 'version: 0.1\nstorage: {filesystem: {rootdirectory: "%s/registry"}}\nhttp: {addr: "127.0.0.1:0"}\n' "$work" >registry.yml
    docker-registry serve registry.yml &>registry.log &
    servers+=($!)
    until grep -q 'listening on' registry.log; do sleep 0.1; done
    image=$(grep -o 'listening on [0-9.:]*' registry.log | cut -d ' ' -f 3)/large:1
}

# timed NAME COMMAND...: appends its seconds and peak KiB to NAME.times.
timed() {
    rm -rf out
    mkdir out
    sync
    command time -a -o "$1.times" -f '%e %M' "${@:2}" &>last.log || { cat last.log >&2 && exit 1; }
}

bench_pull() {
    local tool ours
    make_large_image
    start_registry
    skopeo --insecure-policy copy -q --dest-tls-verify=false oci:layout:1 "docker://$image"
    printf '[engine]\nlock_type = "file"\nevents_logger = "none"\ncgroup_manager = "cgroupfs"\n' >containers.conf
    for _ in $(seq "$rounds"); do
        timed easey-probe "$probe" pull "$image"
        timed skopeo+umoci sh -c "skopeo --insecure-policy copy -q --src-tls-verify=false docker://$image oci:out/layout:1 &&
            umoci unpack --rootless --image out/layout:1 out/bundle"
        CONTAINERS_CONF=$work/containers.conf timed podman unshare --mount podman --root "$work/out/store" \
            --runroot "$work/out/run" --tmpdir "$work/out/tmp" --storage-driver overlay pull -q --tls-verify=false "$image"
    done
    ours=$(cut -d ' ' -f 1 easey-probe.times | median)
    echo "Pull and unpack 500 MB ($(du -sm layout | cut -f 1) MiB compressed), median of $rounds:"
    for tool in easey-probe skopeo+umoci podman; do
        awk -v tool=$tool -v ours="$ours" -v seconds="$(cut -d ' ' -f 1 $tool.times | median)" \
            '$2 > peak { peak = $2 } END { printf "  %-14s %5.2f s  %4.2fx  peak %4.0f MiB\n", tool, seconds, seconds / ours, peak / 1024 }' $tool.times
    done
}

# The payload prints the time at which it runs.
bench_start() {
    local backend before
    "$root/scripts/make-image" small:1 date +%s.%N
    "$probe" run oci:small &>/dev/null
    echo "From the command to a cached image's payload, median of 15:"
    for backend in bpf perf; do
        for _ in {1..15}; do
            before=$EPOCHREALTIME
            "$probe" run --backend $backend oci:small 2>&1 >/dev/null | awk -v before="$before" '{ print 1000 * ($1 - before) }'
        done | median | xargs printf "  %-14s %5.0f ms\n" $backend
    done
}
