#include "slurm/job_file.h"

#include "base/text.h"
#include "base/units.h"
#include "probe/pace.h"
#include "probe/plan.h"

#include <fnmatch.h>
#include <libgen.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

static const struct field transfer_fields[] = {
    FIELD(transfer_rule, from, "from", FIELD_TEXT, .rules = FIELD_REQUIRED),
    FIELD(transfer_rule, to, "to", FIELD_TEXT),
};
static const struct record transfer_record = {RECORD_OF(transfer_rule, transfer_fields),
                                              .typed_by_hand = true};

static const struct field command_fields[] = {
    FIELD(job_command, serial, "serial", FIELD_TEXTS),
    FIELD(job_command, mpi, "mpi", FIELD_TEXTS),
    FIELD(job_command, probe, "probe", FIELD_FLAG),
};
static const struct record command_record = {RECORD_OF(job_command, command_fields),
                                             .typed_by_hand = true};

static const struct field variable_fields[] = {
    FIELD(job_variable, name, "name", FIELD_TEXT),
    FIELD(job_variable, value, "", FIELD_TEXT, .rules = FIELD_REQUIRED),
};
static const struct record variable_record = {RECORD_OF(job_variable, variable_fields)};

#define SAME(member, ...) FIELD(job_file, member, #member, __VA_ARGS__)
#define AUTO_TEXT(member) SAME(deployment.member, FIELD_TEXT, .rules = FIELD_OR_AUTO)
#define AUTO_COUNT(member) \
    SAME(deployment.member, FIELD_COUNT, .rules = FIELD_OR_AUTO | FIELD_POSITIVE)

static const struct field file_fields[] = {
    SAME(name, FIELD_TEXT, .rules = FIELD_REQUIRED),
    SAME(image, FIELD_TEXT, .rules = FIELD_REQUIRED),
    SAME(campaign, FIELD_TEXT),
    SAME(tags, FIELD_TEXTS),
    SAME(after, FIELD_TEXTS),
    SAME(workdir, FIELD_TEXT),
    SAME(gpu, FIELD_FLAG),
    SAME(plain_http, FIELD_FLAG),
    SAME(stage_in, FIELD_LIST, .item = &transfer_record),
    SAME(stage_out, FIELD_LIST, .item = &transfer_record),
    SAME(mounts, FIELD_TEXTS),
    SAME(environment, FIELD_BY_NAME, .item = &variable_record),
    SAME(commands, FIELD_LIST, .item = &command_record),
    SAME(progress.pattern, FIELD_TEXT),
    SAME(progress.total, FIELD_NUMBER, .rules = FIELD_POSITIVE),
    AUTO_TEXT(target),
    AUTO_TEXT(partition),
    AUTO_COUNT(nodes),
    AUTO_COUNT(tasks_per_node),
    AUTO_COUNT(threads),
    AUTO_TEXT(memory),
    AUTO_TEXT(time),
    AUTO_TEXT(objective),
    AUTO_TEXT(deadline),
    AUTO_COUNT(max_nodes),
    AUTO_TEXT(account),
    AUTO_TEXT(qos),
    AUTO_TEXT(launcher),
    SAME(deployment.setup, FIELD_TEXTS, .rules = FIELD_OR_AUTO),
};
const struct record job_file_record = {
    .schema = "easey-probe/job/1", RECORD_OF(job_file, file_fields), .typed_by_hand = true};

void job_file_free(struct job_file *file)
{
    record_free(&job_file_record, file);
}

bool transfer_is_download(const struct transfer_rule *rule)
{
    return text_after(rule->from, "https://") || text_after(rule->from, "http://");
}

size_t job_file_main(const struct job_file *file)
{
    size_t main = 0;
    for (size_t i = 0; i < file->commands.count; i++) {
        const struct job_command *command = &file->commands.items[i];
        if (command->probe == 1)
            return i;
        if (!file->commands.items[main].mpi.count)
            main = i;
    }
    return main;
}

static void make_full(char **path)
{
    AUTO_FREE char *here = getcwd(NULL, 0);
    AUTO_FREE char *given = *path;
    *path = given[0] == '/' ? xstrdup(given) : xformat("%s/%s", here, given);
}

static int check_inside(const char *key, const char *path, struct error *err)
{
    AUTO_FREE char *slashed = xformat("/%s/", path);
    if (!*path || *path == '/' || strstr(slashed, "/../"))
        return fail_input(
            err, "\"%s\" must be a path within the job's working directory, not \"%.100s\"", key,
            path);
    return 0;
}

/* A destination that is left out, or ends with a slash, is a directory to copy into. */
static int settle_transfer(struct transfer_rule *rule, bool inwards, struct error *err)
{
    AUTO_FREE char *source = xstrndup(
        rule->from, transfer_is_download(rule) ? strcspn(rule->from, "?#") : strlen(rule->from));
    AUTO_FREE char *given = rule->to;
    rule->to = !given || text_ends_with(given, "/")
                   ? xformat("%s%s", given ? given : "", basename(source))
                   : xstrdup(given);
    if (check_inside(inwards ? "to" : "from", inwards ? rule->to : rule->from, err) < 0)
        return -1;
    if (!inwards && (strstr(rule->to, "://") || !*rule->to))
        return fail_input(err, "\"to\" must be a path on this cluster");
    if (inwards && transfer_is_download(rule))
        return 0;
    make_full(inwards ? &rule->from : &rule->to);
    if (inwards && access(rule->from, R_OK) < 0)
        return fail_input(err, "\"from\": %s: %s", rule->from, strerror(errno));
    return 0;
}

static int settle_transfers(struct transfer_rules *rules, bool inwards, struct error *err)
{
    for (size_t i = 0; i < rules->count; i++)
        if (settle_transfer(&rules->items[i], inwards, err) < 0)
            return fail_context(err, "\"%s\": item %zu", inwards ? "stage_in" : "stage_out", i + 1);
    return 0;
}

static int check_contents(struct job_file *file, struct error *err)
{
    CLEANUP(plan_free) struct launch_plan plan = {0};
    CLEANUP(pace_free)
    struct pace pace = {.pattern = file->progress.pattern, .total = fmax(0, file->progress.total)};
    if (!*file->name)
        return fail_input(err, "\"name\" is empty");
    if (!file->workdir)
        file->workdir = xstrdup("/work");
    if (file->workdir[0] != '/' || !file->workdir[1] || strchr(file->workdir, ':'))
        return fail_input(
            err,
            "\"workdir\" must be a full path in the container, other than / and with no colon");
    if (plan_mounts(&(struct plan_request){.mounts = file->mounts}, &plan, err) < 0)
        return fail_context(err, "\"mounts\"");
    if (!pace.pattern != !(pace.total > 0))
        return fail_input(err, "\"progress\" needs both \"pattern\" and \"total\"");
    if (pace_prepare(&pace, err) < 0)
        return fail_context(err, "\"progress.pattern\"");
    for (size_t i = 0; i < file->after.count; i++)
        if (fnmatch("+([0-9])?(_+([0-9]))", file->after.items[i], FNM_EXTMATCH) != 0)
            return fail_input(err, "\"after\": \"%.40s\" is no job's id", file->after.items[i]);
    for (size_t i = 0; i < file->mounts.count; i++)
        make_full(&file->mounts.items[i]);
    for (size_t i = 0; i < file->commands.count; i++)
        if (!file->commands.items[i].serial.count == !file->commands.items[i].mpi.count)
            return fail_input(err,
                              "\"commands\": item %zu must have either \"serial\" or \"mpi\", with "
                              "a program and its arguments",
                              i + 1);
    for (size_t i = 0; i < file->environment.count; i++)
        if (fnmatch("[A-Za-z_]*([A-Za-z0-9_])", file->environment.items[i].name, FNM_EXTMATCH) != 0)
            return fail_input(err, "\"environment\": \"%.60s\" cannot name a variable",
                              file->environment.items[i].name);
    return settle_transfers(&file->stage_in, true, err) < 0
               ? -1
               : settle_transfers(&file->stage_out, false, err);
}

static int read_deployment(const struct job_file *file, struct batch_request *request,
                           struct error *err)
{
    const __typeof__(file->deployment) *given = &file->deployment;
    struct recommend_request *recommending = &request->recommending;
    CLEANUP(start_free) struct start start = {0};
    double weight = 0;
    *request = (struct batch_request){recommend_request_new(),
                                      file->name,
                                      given->partition,
                                      given->account,
                                      given->qos,
                                      given->launcher,
                                      given->setup,
                                      NAN,
                                      NAN,
                                      true,
                                      false};
    recommending->target = given->target;
    recommending->fixed = (struct layout){given->nodes, given->tasks_per_node, given->threads};
    recommending->wishes.objective = given->objective;
    recommending->wishes.max_nodes = given->max_nodes;
    if (file->commands.count) {
        recommending->mpi = file->commands.items[job_file_main(file)].mpi.count > 0;
        recommending->serial = !recommending->mpi;
    }
    if (given->objective && objective_weight(given->objective, &weight, err) < 0)
        return fail_context(err, "\"deployment.objective\"");
    if (given->launcher && start_set_launcher(&start, given->launcher, err) < 0)
        return fail_context(err, "\"deployment.launcher\"");
    return batch_check_word("\"deployment.partition\"", given->partition, err) < 0 ||
                   batch_check_word("\"deployment.account\"", given->account, err) < 0 ||
                   batch_check_word("\"deployment.qos\"", given->qos, err) < 0 ||
                   (given->memory && parse_bytes("\"deployment.memory\"", given->memory,
                                                 &request->memory_bytes, err) < 0) ||
                   (given->time && parse_limit("\"deployment.time\"", given->time,
                                               &request->time_limit_seconds, err) < 0) ||
                   (given->deadline && parse_limit("\"deployment.deadline\"", given->deadline,
                                                   &recommending->wishes.deadline_seconds, err) < 0)
               ? -1
               : 0;
}

int job_file_read(const char *path, struct job_file *file, struct batch_request *request,
                  struct error *err)
{
    AUTO_FREE char *copy = xstrdup(path);
    if (record_read(&job_file_record, path, file, err) < 0)
        return -1;
    if (chdir(dirname(copy)) < 0)
        return fail_errno(err, "cannot enter the directory of %s", path);
    return check_contents(file, err) < 0 || read_deployment(file, request, err) < 0
               ? fail_context(err, "%s", path)
               : 0;
}
