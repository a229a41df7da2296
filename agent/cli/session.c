#include "cli/session.h"

#include "base/files.h"
#include "base/text.h"
#include "calibrate/calibrate.h"
#include "collect/collector.h"
#include "easey/forecast.h"
#include "report/text.h"
#include "store/runs.h"

#include <math.h>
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
    profile_init(&session.profile);
    return session;
}

void session_free(struct session *session)
{
    plan_request_free(&session->request);
    topology_free(&session->topology);
    model_free(&session->model);
    libraries_free(&session->libraries);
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
    return collector_check_privilege(err);
}

/* Measured before the payload starts, which would disturb it, and only once if it can be kept. */
static int know_memory_system(struct session *session, struct error *err)
{
    const struct settings *settings = session->arguments.settings;
    struct memory_system *memory = &session->probing.memory;
    struct error ignored;
    if (store_load_memory_system(settings, &session->topology, memory))
        return 0;
    if (calibrate_memory_system(&session->topology, memory, err) < 0)
        return -1;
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

int session_run(struct session *session, FILE *report, struct error *err)
{
    const struct settings *settings = session->arguments.settings;
    struct profile *profile = &session->profile;
    int interrupt = 0;
    profile->id = store_new_id();
    strings_add_all(&profile->subject.command, &session->plan.command);
    if (know_memory_system(session, err) < 0)
        return -1;
    int result = probe_run(&session->plan, &session->probing, profile, &interrupt, err);
    if (line_open || (interrupt && isatty(STDERR_FILENO)))
        fputc('\n', stderr);
    if (result < 0)
        return interrupt ? 128 + interrupt : -1;

    advise(&session->advisor, profile);
    forecast_from_store(settings, profile);
    if (store_save_profile(settings, profile, err) < 0 || runs_remember(settings, profile, err) < 0)
        strings_take(&profile->warnings, xformat("The profile was not stored: %s.", err->text));
    report_profile(report, profile);
    AUTO_JSON json_object *json = record_to_json(&profile_record, profile);
    if (output_json(session->arguments.json, json, err) < 0)
        return -1;
    if (interrupt)
        return 128 + interrupt;
    return isnan(profile->run.exit_code) ? 0 : (int)profile->run.exit_code;
}
