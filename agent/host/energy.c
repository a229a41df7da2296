#include "host/energy.h"

#include "base/alloc.h"
#include "base/files.h"
#include "base/text.h"

#include <fcntl.h>
#include <math.h>
#include <stdlib.h>

/* Other zones are parts of these two, or the same meters reached another way. */
static void add_zone(struct energy_meter *meter, const char *powercap, const char *entry)
{
    AUTO_FREE char *path = xformat("%s/%s", powercap, entry);
    AUTO_CLOSE int fd = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    AUTO_FREE char *name = file_peek(fd, "name");
    double now = file_peek_number(fd, "energy_uj", "");
    double range = file_peek_number(fd, "max_energy_range_uj", "");
    if (text_after(entry, "intel-rapl:") && !isnan(now + range) &&
        (text_after(name, "package") || text_after(name, "dram")))
        *LIST_ADD(meter) = (struct energy_zone){take_fd(&fd), now, range};
}

void energy_start(struct energy_meter *meter, const char *powercap)
{
    CLEANUP(strings_free) struct strings entries = {0};
    *meter = (struct energy_meter){0};
    dir_list(AT_FDCWD, powercap, &entries);
    for (size_t i = 0; i < entries.count; i++)
        add_zone(meter, powercap, entries.items[i]);
    meter->joules = meter->count ? 0 : NAN;
}

void energy_update(struct energy_meter *meter)
{
    for (size_t i = 0; i < meter->count; i++) {
        struct energy_zone *zone = &meter->items[i];
        double now = file_peek_number(zone->fd, "energy_uj", "");
        if (isnan(now))
            continue;
        meter->joules +=
            1e-6 * (now - zone->microjoules + (now < zone->microjoules ? zone->range : 0));
        zone->microjoules = now;
    }
}

void energy_free(struct energy_meter *meter)
{
    for (size_t i = 0; i < meter->count; i++)
        close_fd(&meter->items[i].fd);
    free(meter->items);
    *meter = (struct energy_meter){0};
}
