/*
 * bin/easey-probe in the tarball and the .rpm. It starts lib/easey-probe/easey-probe, on the host's
 * C library if that is as new as the one it was built with, and else on the copy beside it. The
 * host's is preferred because its name service modules may need it.
 *
 * This must itself run on an old C library, so it calls only what that has always had.
 */
#include <errno.h>
#include <gnu/libc-version.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define EXIT_OWN_ERROR 125
#define TEXT_OF(number) #number
#define VERSION_OF(major, minor) TEXT_OF(major) "." TEXT_OF(minor)
/* The last two are where RHEL and SLES keep their name service modules. */
#define LIBRARY_PATH "$ORIGIN/glibc:/usr/lib64:/lib64"

typedef int main_function(int argc, char **argv, char **environment);
typedef int start_function(main_function *main, int argc, char **argv, void *init, void *fini,
                           void *loader_fini, void *stack_end);

/* The start-up code would otherwise ask for the version of glibc 2.34. */
start_function old_start_main, start_main __asm__("__wrap___libc_start_main");
__asm__(".symver old_start_main, __libc_start_main@GLIBC_2.2.5");

int start_main(main_function *main, int argc, char **argv, void *init, void *fini,
               void *loader_fini, void *stack_end)
{
    return old_start_main(main, argc, argv, init, fini, loader_fini, stack_end);
}

int main(int argc, char **argv)
{
    char prefix[PATH_MAX] = "";
    char program[PATH_MAX + 64];
    char loader[PATH_MAX + 64];
    if (readlink("/proc/self/exe", prefix, sizeof prefix - 1) < 0) {
        fputs("easey-probe: cannot find its own files; mount /proc\n", stderr);
        return EXIT_OWN_ERROR;
    }
    for (int level = 0; level < 2 && strrchr(prefix, '/'); level++)
        *strrchr(prefix, '/') = '\0';
    snprintf(program, sizeof program, "%s/lib/easey-probe/easey-probe", prefix);
    /* The loader has our name, since the process takes it. */
    snprintf(loader, sizeof loader, "%s/lib/easey-probe/glibc/easey-probe", prefix);

    const char *path = program;
    char **arguments = argv;
    if (argc > 0 &&
        strverscmp(gnu_get_libc_version(), VERSION_OF(__GLIBC__, __GLIBC_MINOR__)) < 0) {
        char *front[] = {argv[0], "--library-path", LIBRARY_PATH, program};
        arguments = __builtin_alloca(sizeof front + (size_t)argc * sizeof *argv);
        for (size_t i = 0; i < 4 + (size_t)argc; i++)
            arguments[i] = i < 4 ? front[i] : argv[i - 3];
        path = loader;
    }
    execv(path, arguments);
    fprintf(stderr,
            "easey-probe: cannot start %s: %s; keep bin and lib together, and link to the program "
            "instead of copying it\n",
            path, strerror(errno));
    return EXIT_OWN_ERROR;
}
