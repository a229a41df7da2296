#include "cli/recommending.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>

static const struct argp_option options[] = {
    {"objective", KEY_OBJECTIVE, "GOAL", 0, "time, cost, energy or balanced (the default)", 0},
    {"weight", KEY_WEIGHT, "W", 0, "Instead, how much time counts against cost, from 0 to 1", 0},
    {"deadline", KEY_DEADLINE, "TIME", 0, "The run must take no longer than this", 0},
    {"max-nodes", KEY_MAX_NODES, "N", 0, "Use at most this many nodes", 0},
    {"takes", KEY_TAKES, "TIME", 0, "How long the whole run takes as it was profiled", 0},
    {"mpi", KEY_MPI, NULL, 0, "It can run as several MPI tasks, though none was seen", 0},
    {"openmp", KEY_OPENMP, NULL, 0, "It obeys OMP_NUM_THREADS, though one thread was seen", 0},
    {"no-mpi", KEY_NO_MPI, NULL, 0, "Keep its number of tasks, though MPI was seen", 0},
    {"target", KEY_TARGET, "NAME", 0, "Consider only this target", 0},
    {"nodes", KEY_NODES, "N", 0, "Use just this many nodes", 0},
    {"tasks-per-node", KEY_TASKS, "N", 0, "Use just this many tasks on each", 0},
    {"threads", KEY_THREADS, "N", 0, "Use just this many threads for each task", 0},
    {"sweep", KEY_SWEEP, "FILE", 0, "Scale by this sweep (default: its latest in the store)", 0},
    {"policy", KEY_POLICY, "FILE", 0, "Apply this policy too; the site's caps still hold", 0},
    {"targets", KEY_TARGETS, "DIR", 0, "Rank only the targets in this directory", 0},
    {"from", KEY_FROM, "NAME", 0, "The target that it was profiled on (default: by its CPU)", 0},
    {0},
};

static int set_objective(int key, const char *value, struct wishes *wishes, struct error *err)
{
    char *end = NULL;
    double weight = 0;
    if (wishes->objective || !isnan(wishes->weight))
        return fail_input(err, "give one --objective or one --weight");
    if (key == KEY_OBJECTIVE && !isdigit((unsigned char)*value) && *value != '.') {
        wishes->objective = value;
        return objective_weight(value, &weight, err) < 0 ? fail_context(err, "--objective") : 0;
    }
    wishes->weight = strtod(value, &end);
    if (*end || end == value || !(wishes->weight >= 0 && wishes->weight <= 1))
        return fail_input(err, "%s %s: give a number from 0, for cost alone, to 1, for time alone",
                          key == KEY_WEIGHT ? "--weight" : "--objective", value);
    return 0;
}

static int set_number(int key, const char *value, struct recommend_request *request,
                      struct error *err)
{
    switch (key) {
    case KEY_DEADLINE:
        return parse_time("--deadline", value, false, &request->wishes.deadline_seconds, err);
    case KEY_TAKES:
        return parse_time("--takes", value, false, &request->seconds, err);
    case KEY_MAX_NODES:
        return parse_count("--max-nodes", value, &request->wishes.max_nodes, err);
    case KEY_NODES:
        return parse_count("--nodes", value, &request->fixed.nodes, err);
    case KEY_TASKS:
        return parse_count("--tasks-per-node", value, &request->fixed.tasks, err);
    case KEY_THREADS:
        return parse_count("--threads", value, &request->fixed.threads, err);
    case KEY_OBJECTIVE:
    case KEY_WEIGHT:
        return set_objective(key, value, &request->wishes, err);
    default:
        return 1;
    }
}

static error_t parse(int key, char *value, struct argp_state *state)
{
    struct recommending *recommending = state->input;
    struct recommend_request *request = &recommending->request;
    struct settings *settings = recommending->arguments->settings;
    int result = set_number(key, value, request, recommending->arguments->err);
    if (result <= 0)
        return result < 0 ? EINVAL : 0;
    if (key == KEY_MPI || key == KEY_OPENMP || key == KEY_NO_MPI)
        *(key == KEY_MPI      ? &request->mpi
          : key == KEY_OPENMP ? &request->openmp
                              : &request->serial) = true;
    else if (key == KEY_TARGET || key == KEY_FROM || key == KEY_SWEEP)
        *(key == KEY_TARGET ? &request->target
          : key == KEY_FROM ? &request->from
                            : &request->sweep) = value;
    else if (key == KEY_TARGETS || key == KEY_POLICY)
        override_setting(key == KEY_TARGETS ? &settings->targets : &settings->policy, value);
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

const struct argp recommending_argp = {.options = options, .parser = parse};
