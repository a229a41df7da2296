#include "cli/session.h"

#include "base/files.h"
#include "base/text.h"
#include "calibrate/calibrate.h"
#include "collect/collector.h"
#include "easey/forecast.h"
#include "report/text.h"
#include "store/runs.h"

#include <math.h>
#include <sys/file.h>
#include <unistd.h>

/* Whether the payload's output stopped in the middle of a line. */
static bool line_open;

static void relay(const struct launch_plan *plan, enum output_stream stream, const char *data,
                  size_t size)
{
    bool to_stderr = plan->root || plan->output_to_stderr || stream == OUTPUT_ERROR;
    fd_write_all(to_stderr ? STDERR_FILENO : STDOUT_FILENO, data, size);
    if (to_stderr)
        line_open = data[size - 1] != '\n';
}

struct session session_new(struct settings *settings, struct error *err)
{
    struct session session = {.arguments = {.settings = settings, .err = err},
                              .probing = {.duration = NAN, .on_output = relay}};
    session.request.launcher = session.ranks.launcher = launcher_detect();
    profile_init(&session.profile);
    return session;
}

void session_free(struct session *session)
{
    plan_request_free(&session->request);
    topology_free(&session->topology);
    model_free(&session->model);
    libraries_free(&session->libraries);
    ranks_free(&session->ranks);
    pace_free(&session->pace);
    advisor_free(&session->advisor);
    plan_free(&session->plan);
    profile_free(&session->profile);
}

int session_prepare(struct session *session, struct error *err)
{
    const struct settings *settings = session->arguments.settings;
    if (pace_prepare(&session->pace, err) < 0 || topology_check_supported(err) < 0 ||
        topology_load(&session->topology, err) < 0)
        return -1;
    topology_describe(&session->topology, &session->profile.host);
    if (store_choose_model(settings, session->topology.cpu, &session->model, err) < 0 ||
        store_load_libraries(settings, &session->libraries, err) < 0 ||
        advisor_load(settings, session->from, &session->profile.host, &session->advisor, err) < 0)
        return -1;
    session->probing.topology = &session->topology;
    session->probing.model = &session->model;
    session->probing.libraries = &session->libraries;
    session->probing.pace = &session->pace;
    session->plan.watch_output = session->pace.pattern != NULL;
    session->probing.ranks = &session->ranks;
    return session->probing.backend == BACKEND_BPF ? collector_check_privilege(err) : 0;
}

/* Measured before the payload starts, which would disturb it, and only once if it can be kept. */
static int know_memory_system(struct session *session, struct error *err)
{
    const struct settings *settings = session->arguments.settings;
    struct memory_system *memory = &session->probing.memory;
    struct error ignored;
    if (store_load_memory_system(settings, &session->topology, memory))
        return 0;
    /* Ranks that measured side by side would each find a share of the node. */
    AUTO_FREE char *path = xformat("%s/nodes.lock", settings->store);
    AUTO_CLOSE int turn =
        dir_make(settings->store, 0700, &ignored) == 0 ? file_lock(path, LOCK_EX, &ignored) : -1;
    if (store_load_memory_system(settings, &session->topology, memory))
        return 0;
    if (calibrate_memory_system(&session->topology, memory, err) < 0)
        return -1;
    if (session->joined)
        strings_add(&session->profile.warnings,
                    "This node's memory had to be measured beside the payload, which "
                    "may skew the verdict. Run \"easey-probe calibrate\" once while it is idle.");
    else
        store_save_memory_system(settings, &session->topology, memory, &ignored);
    return 0;
}

static void forecast_from_store(const struct settings *settings, struct profile *profile)
{
    double seconds[RECALLED_RUNS];
    struct forecast forecast = {.done = NAN, .total = NAN};
    if (profile->forecast.count ||
        !forecast_from_runs(seconds, runs_recall(settings, profile, seconds), &forecast))
        return;
    forecast.source = xstrdup("history");
    *LIST_ADD(&profile->forecast) = forecast;
}

static int conclude(struct session *session, FILE *report, struct error *err)
{
    const struct settings *settings = session->arguments.settings;
    struct profile *profile = &session->profile;
    advise(&session->advisor, profile);
    if (!session->joined)
        forecast_from_store(settings, profile);
    if (session->idle_toolkit && !text_is(profile->verdict.class_name, "gpu"))
        strings_take(&profile->warnings,
                     xformat("The image has %s but ran without a GPU, so this may not be "
                             "its real work. On a node with one, add --gpu.",
                             session->idle_toolkit));
    if (store_save_profile(settings, profile, err) < 0 || runs_remember(settings, profile, err) < 0)
        strings_take(&profile->warnings, xformat("The profile was not stored: %s.", err->text));
    report_profile(report, profile);
    AUTO_JSON json_object *json = record_to_json(&profile_record, profile);
    return output_json(session->arguments.json, json, err);
}

int session_run(struct session *session, FILE *report, struct error *err)
{
    struct profile *profile = &session->profile;
    int interrupt = 0;
    profile->id = store_new_id();
    strings_add_all(&profile->subject.command, &session->plan.command);
    if (!session->joined)
        ranks_join(&session->ranks, session->arguments.settings->store, &session->plan.command);
    if (know_memory_system(session, err) < 0)
        return -1;
    int result = session->joined
                     ? probe_attach(session->joined, &session->probing, profile, &interrupt, err)
                     : probe_run(&session->plan, &session->probing, profile, &interrupt, err);
    if (line_open || (interrupt && isatty(STDERR_FILENO)))
        fputc('\n', stderr);
    if (result < 0)
        return interrupt ? 128 + interrupt : -1;
    if (!session->joined && isnan(profile->run.exit_code))
        launcher_sign_off(&session->ranks.launcher);
    if (ranks_lead(&session->ranks) && conclude(session, report, err) < 0)
        return -1;
    if (interrupt)
        return 128 + interrupt;
    return isnan(profile->run.exit_code) ? 0 : (int)profile->run.exit_code;
}
