#include "image/challenge.h"

#include "base/alloc.h"

#include <stdlib.h>
#include <string.h>

#define BLANKS " \t"

static char *read_value(const char **cursor)
{
    const char *at = *cursor + strspn(*cursor, BLANKS);
    if (*at != '"') {
        size_t length = strcspn(at, "," BLANKS);
        *cursor = at + length;
        return xstrndup(at, length);
    }
    char *value = xcalloc(strlen(at), 1);
    char *out = value;
    for (at++; *at && *at != '"'; at++) {
        if (at[0] == '\\' && at[1])
            at++;
        *out++ = *at;
    }
    *cursor = *at ? at + 1 : at;
    return value;
}

static char **slot_for(struct challenge *challenge, const char *name)
{
    if (strcasecmp(name, "realm") == 0)
        return &challenge->realm;
    if (strcasecmp(name, "service") == 0)
        return &challenge->service;
    return strcasecmp(name, "scope") == 0 ? &challenge->scope : NULL;
}

bool challenge_parse(const char *header, struct challenge *challenge)
{
    *challenge = (struct challenge){0};
    bool bearer = false;
    for (const char *at = header ? header : ""; *(at += strspn(at, "," BLANKS));) {
        size_t length = strcspn(at, "=," BLANKS);
        AUTO_FREE char *word = xstrndup(at, length);
        at += length + strspn(at + length, BLANKS);
        if (*at != '=') {
            bearer = strcasecmp(word, "Bearer") == 0;
            continue;
        }
        at++;
        AUTO_FREE char *value = read_value(&at);
        char **slot = bearer ? slot_for(challenge, word) : NULL;
        if (slot && !*slot)
            *slot = take_pointer(&value);
    }
    return challenge->realm != NULL;
}

void challenge_free(struct challenge *challenge)
{
    free(challenge->realm);
    free(challenge->service);
    free(challenge->scope);
    *challenge = (struct challenge){0};
}
