#include "store/runs.h"

#include "base/files.h"
#include "base/text.h"
#include "store/store.h"

#include <fcntl.h>
#include <inttypes.h>

/* Holds an empty file for each run, named by its id. */
static char *directory_for(const struct settings *settings, const struct profile *profile)
{
    return xformat("%s/runs/%016" PRIx64, settings->store,
                   store_subject_key(&profile->subject, profile->host.cpu));
}

int runs_remember(const struct settings *settings, const struct profile *profile, struct error *err)
{
    AUTO_FREE char *directory = directory_for(settings, profile);
    AUTO_FREE char *path = xformat("%s/%s", directory, profile->id);
    if (profile->run.exit_code != 0)
        return 0;
    return dir_make(directory, 0700, err) < 0 ? -1 : file_replace(path, "", err);
}

size_t runs_recall(const struct settings *settings, const struct profile *profile,
                   double seconds[RECALLED_RUNS])
{
    AUTO_FREE char *directory = directory_for(settings, profile);
    CLEANUP(strings_free) struct strings ids = {0};
    size_t count = 0;
    dir_list(AT_FDCWD, directory, &ids);
    for (size_t i = ids.count; i-- > 0 && count < RECALLED_RUNS;) {
        CLEANUP(profile_free) struct profile earlier = {0};
        struct error ignored;
        if (store_load_profile(settings, ids.items[i], &earlier, &ignored) == 0 &&
            earlier.run.seconds > 0)
            seconds[count++] = earlier.run.seconds;
    }
    return count;
}
