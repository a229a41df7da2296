/* was-setuid PROGRAM...: installed setuid, it gives that up at once and executes the program. */
#include <err.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    if (argc > 1 && setresuid(getuid(), getuid(), getuid()) == 0)
        execv(argv[1], argv + 1);
    err(127, "was-setuid");
}
