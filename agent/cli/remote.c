#include "cli/remote.h"

#include "base/program.h"
#include "base/text.h"
#include "slurm/batch.h"

static const struct argp_option options[] = {
    {"partition", KEY_PARTITION, "NAME", 0, "Do it as a Slurm job, on a node of this partition", 0},
    {"account", KEY_ACCOUNT, "NAME", 0, "That job's account", 0},
    {"qos", KEY_QOS, "NAME", 0, "That job's QOS", 0},
    {"in-job", KEY_IN_JOB, NULL, OPTION_HIDDEN, NULL, 0},
    {0},
};

static error_t parse(int key, char *value, struct argp_state *state)
{
    struct arguments *arguments = state->input;
    if (key == KEY_PARTITION)
        arguments->partition = value;
    else if (key == KEY_ACCOUNT)
        arguments->account = value;
    else if (key == KEY_QOS)
        arguments->qos = value;
    else if (key == KEY_IN_JOB)
        arguments->in_job = true;
    else if (key == ARGP_KEY_END && !arguments->partition && (arguments->account || arguments->qos))
        return reject(state, "--account and --qos are for a job; add --partition");
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

const struct argp remote_argp = {.options = options, .parser = parse};

bool remote_is_wanted(const struct arguments *arguments)
{
    return arguments->partition && !arguments->in_job;
}

static int start_words(const struct arguments *arguments, const char *program,
                       const char *partition, struct strings *words, struct error *err)
{
    char *path =
        batch_check_word("--partition", partition, err) < 0 ? NULL : slurm_find(program, err);
    if (!path)
        return -1;
    strings_take(words, path);
    strings_add_words(words, "--job-name=easey-probe", "--exclusive", "--mem=0",
                      "--comment=easey-probe:off", "--partition", partition, NULL);
    if (arguments->account)
        strings_add_words(words, "--account", arguments->account, NULL);
    if (arguments->qos)
        strings_add_words(words, "--qos", arguments->qos, NULL);
    return 0;
}

/* Ctrl-C is Slurm's to handle, and what the job has by then still comes back. */
static int run_words(const struct arguments *arguments, struct strings *words, const char *extra,
                     struct buffer *output, struct error *err)
{
    strings_take(words, program_self());
    strings_add_words(words, arguments->words.items[0] + sizeof "easey-probe", "--in-job", extra,
                      NULL);
    strings_add_all(words,
                    &(struct strings){arguments->words.items + 1, arguments->words.count - 1});
    return program_attend((const char *const *)words->items, output, err);
}

int remote_run(const struct arguments *arguments, const char *partition, const char *minutes,
               const char *extra, struct buffer *output, struct error *err)
{
    CLEANUP(strings_free) struct strings words = {0};
    if (start_words(arguments, "srun", partition, &words, err) < 0)
        return -1;
    strings_add_words(&words, "--nodes=1", "--ntasks=1", "--cpu-bind=none", "--mpi=none",
                      "--disable-status", NULL);
    if (minutes)
        strings_add_words(&words, "--time", minutes, "--time-min=1", NULL);
    if (arguments->wants_gpu)
        strings_add(&words, "--gres=gpu:1");
    return run_words(arguments, &words, extra, output, err);
}

int remote_allocate(const struct arguments *arguments, double nodes, struct error *err)
{
    CLEANUP(strings_free) struct strings words = {0};
    if (start_words(arguments, "salloc", arguments->partition, &words, err) < 0)
        return -1;
    strings_take(&words, xformat("--nodes=%.0f", nodes));
    if (arguments->wants_gpu)
        strings_add(&words, "--gres=gpu:1");
    return run_words(arguments, &words, NULL, NULL, err);
}

int remote_read(const struct record *record, const struct buffer *output, int status, void *value,
                struct error *err)
{
    AUTO_JSON json_object *json = NULL;
    if (status < 0)
        return -1;
    if (json_parse(output->data, output->size, &json, err) < 0)
        return fail(err, "the job ended with status %d and no result; the reason is above", status);
    return record_from_json(record, json, value, err);
}
