#include "launch/runtime.h"

#include "base/program.h"
#include "base/text.h"
#include "launch/gate.h"
#include "launch/spec.h"
#include "launch/stage.h"

#include <stdlib.h>
#include <string.h>

#define ADD(list, ...) strings_take(list, xformat(__VA_ARGS__))

static void add_words(struct strings *list, const char *words)
{
    AUTO_FREE char *copy = xstrdup(words);
    for (char *rest = copy, *word; (word = strsep(&rest, " "));)
        strings_add(list, word);
}

static int add_binds(const struct keeper *keeper, const char *flag, struct strings *arguments,
                     struct error *err)
{
    const struct mount_list *mounts = &keeper->plan->mounts;
    for (size_t i = 0; i < mounts->count; i++) {
        /* A stage in a namespace has made them read-only already. */
        bool read_only = mounts->items[i].mode == MOUNT_READ_ONLY && !keeper->namespaces;
        if (strpbrk(mounts->items[i].destination, ":,"))
            return fail(
                err,
                "%s cannot mount at %s, for its colon or comma; rename it, or use --runtime crun",
                keeper->plan->runtime.name, mounts->items[i].destination);
        ADD(arguments, "%s=%s/" STAGE_MOUNT ":%s%s", flag, keeper->stage, i,
            mounts->items[i].destination, read_only ? ":ro" : "");
    }
    return 0;
}

static void add_root_and_gate(const struct keeper *keeper, struct strings *arguments)
{
    ADD(arguments, "%s/" STAGE_ROOT, keeper->stage);
    strings_add(arguments, GATE_PATH);
    strings_add(arguments, keeper->socket_name);
}

static int prepare_oci(const struct keeper *keeper, const char *no_cgroup,
                       struct invocation *invocation, struct error *err)
{
    AUTO_JSON json_object *spec = spec_new(keeper);
    ADD(&invocation->arguments, "--root=%s/" STAGE_RUNTIME "/state", keeper->stage);
    strings_add(&invocation->arguments, no_cgroup);
    add_words(&invocation->arguments, "run --no-new-keyring payload");
    /* Not through json_text: paths that are not UTF-8 must stay as they are. */
    return stage_write(keeper, "config.json", json_object_to_json_string(spec), err);
}

static int prepare_crun(const struct keeper *keeper, struct invocation *invocation,
                        struct error *err)
{
    return prepare_oci(keeper, "--cgroup-manager=disabled", invocation, err);
}

static int prepare_runc(const struct keeper *keeper, struct invocation *invocation,
                        struct error *err)
{
    return prepare_oci(keeper, "--rootless=true", invocation, err);
}

/* With a store and locks of its own in the stage, it leaves no trace in the user's. */
static int prepare_podman(const struct keeper *keeper, struct invocation *invocation,
                          struct error *err)
{
    const struct launch_plan *plan = keeper->plan;
    struct strings *arguments = &invocation->arguments;
    invocation->as_namespace_root = true;
    add_words(&invocation->environment, "_CONTAINERS_USERNS_CONFIGURED=1");
    ADD(&invocation->environment, "_CONTAINERS_ROOTLESS_UID=%u", keeper->identity.uid);
    ADD(&invocation->environment, "_CONTAINERS_ROOTLESS_GID=%u", keeper->identity.gid);
    ADD(&invocation->environment, "CONTAINERS_CONF=%s/" STAGE_RUNTIME "/containers.conf",
        keeper->stage);
    ADD(arguments, "--root=%s/" STAGE_RUNTIME "/store", keeper->stage);
    ADD(arguments, "--runroot=%s/" STAGE_RUNTIME "/run", keeper->stage);
    add_words(arguments,
              "--storage-driver=vfs --cgroup-manager=cgroupfs --events-backend=none run "
              "--cgroups=disabled --cgroupns=host --network=host --uts=host "
              "--ulimit=host --log-driver=none --passwd=false --security-opt=label=disable "
              "--security-opt=seccomp=unconfined --security-opt=no-new-privileges");
    ADD(arguments, "--uidmap=%u:0:1", plan->uid);
    ADD(arguments, "--gidmap=%u:0:1", plan->gid);
    ADD(arguments, "--user=%u:%u", plan->uid, plan->gid);
    strings_add(arguments, plan->is_rank ? "--ipc=host" : "--shm-size=0");
    if (add_binds(keeper, "--volume", arguments, err) < 0)
        return -1;
    strings_add(arguments, "--rootfs");
    add_root_and_gate(keeper, arguments);
    return stage_write(keeper, "containers.conf", "[engine]\nlock_type = \"file\"\n", err);
}

static int prepare_charliecloud(const struct keeper *keeper, struct invocation *invocation,
                                struct error *err)
{
    struct strings *arguments = &invocation->arguments;
    /* What it mounts on /tmp. */
    AUTO_FREE char *own_tmp = xformat("TMPDIR=%s/" STAGE_ROOT "/tmp", keeper->stage);
    strings_assign(&invocation->environment, own_tmp);
    add_words(arguments, "--write --no-passwd");
    ADD(arguments, "--uid=%u", keeper->plan->uid);
    ADD(arguments, "--gid=%u", keeper->plan->gid);
    if (add_binds(keeper, "--bind", arguments, err) < 0)
        return -1;
    add_root_and_gate(keeper, arguments);
    return 0;
}

static int prepare_apptainer(const struct keeper *keeper, struct invocation *invocation,
                             struct error *err)
{
    struct strings *arguments = &invocation->arguments;
    add_words(arguments,
              "--quiet exec --cleanenv --no-home --no-mount=tmp,cwd,hostfs,bind-paths --pwd=/");
    if (keeper->namespaces) {
        add_words(arguments, "--userns --writable");
    } else {
        add_words(arguments, "--writable-tmpfs");
        ADD(arguments, "--bind=%s" GATE_PATH ":" GATE_PATH, keeper->stage);
    }
    if (add_binds(keeper, "--bind", arguments, err) < 0)
        return -1;
    add_root_and_gate(keeper, arguments);
    return 0;
}

static const struct runtime_kind kinds[] = {
    {"crun", "crun", prepare_crun, false},
    {"runc", "runc", prepare_runc, false},
    {"charliecloud", "ch-run", prepare_charliecloud, false},
    {"apptainer", "apptainer", prepare_apptainer, true},
    {"singularity", "singularity", prepare_apptainer, true},
    {"podman", "podman", prepare_podman, false},
};

static bool try_kind(const struct runtime_kind *kind, struct runtime *runtime)
{
    runtime->kind = kind;
    runtime->name = kind->name;
    runtime->path = program_find(kind->program);
    return runtime->path;
}

static int no_namespaces(struct error *err)
{
    return fail(err,
                "user namespaces are off, so only a setuid Apptainer or Singularity can start a "
                "container; load one, or have root run \"sysctl user.max_user_namespaces=15000\"");
}

int runtime_find(const char *name, bool for_sif, struct runtime *runtime, struct error *err)
{
    bool setuid_only = !stage_has_user_namespaces();
    runtime->setuid_only = setuid_only;
    for (const struct runtime_kind *kind = kinds; name && kind < kinds + COUNT_OF(kinds); kind++) {
        if (!text_is(name, kind->name) && !text_is(name, kind->program))
            continue;
        if (!try_kind(kind, runtime))
            return fail(
                err, "%s is not installed, or not in PATH; load its module, or leave out --runtime",
                kind->program);
        return setuid_only && !kind->can_be_setuid ? no_namespaces(err) : 0;
    }
    if (name && !text_is(name, "auto"))
        return fail_input(err,
                          "there is no runtime \"%.40s\"; use crun, runc, podman, charliecloud, "
                          "apptainer or singularity",
                          name);
    /* A SIF file is likely to have been tested only with its own runtime. */
    for (int any = !for_sif && !setuid_only; any <= !setuid_only; any++)
        for (const struct runtime_kind *kind = kinds; kind < kinds + COUNT_OF(kinds); kind++)
            if ((any || kind->can_be_setuid) && try_kind(kind, runtime))
                return 0;
    if (setuid_only)
        return no_namespaces(err);
    return fail(err,
                "no container runtime is in PATH; load Apptainer, Charliecloud or Podman, or run "
                "\"apt install crun\" or \"dnf install crun\"");
}
