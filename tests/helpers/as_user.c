/* as-user ID COMMAND...: for a root that has no setpriv. */
#include <err.h>
#include <grp.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    uid_t id = argc > 2 ? (uid_t)strtoul(argv[1], NULL, 10) : 0;
    if (id == 0 || setgroups(0, NULL) < 0 || setgid(id) < 0 || setuid(id) < 0)
        errx(2, "usage, as root: as-user ID COMMAND...");
    execvp(argv[2], argv + 2);
    err(127, "%s", argv[2]);
}
