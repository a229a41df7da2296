#include "host/process.h"

#include "base/alloc.h"
#include "base/files.h"
#include "base/text.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define MAX_BYTES ((size_t)256 << 10)

void process_read_words(pid_t pid, const char *file, struct strings *words)
{
    AUTO_FREE char *path = xformat("/proc/%d/%s", pid, file);
    CLEANUP(buffer_free) struct buffer text = {0};
    struct error ignored;
    file_read(AT_FDCWD, path, MAX_BYTES, &text, &ignored);
    for (size_t at = 0; at < text.size; at += strlen(text.data + at) + 1)
        strings_add(words, text.data + at);
}

struct strings process_own_variables(void)
{
    struct strings variables = {environ, 0};
    while (environ && environ[variables.count])
        variables.count++;
    return variables;
}
