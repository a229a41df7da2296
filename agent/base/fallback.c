#include "base/fallback.h"

#include "base/alloc.h"

#include <stdlib.h>
#include <string.h>

bool fallback_forced(const char *feature)
{
    const char *setting = getenv("EASEY_WITHOUT");
    AUTO_FREE char *list = xformat(",%s,", setting ? setting : "");
    AUTO_FREE char *item = xformat(",%s,", feature);
    return strstr(list, item) != NULL;
}
