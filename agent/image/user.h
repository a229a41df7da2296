/* The image's User, looked up in its own /etc/passwd and /etc/group. */
#pragma once

#include "image/image.h"

#include <sys/types.h>

struct image_user {
    uid_t uid;
    gid_t gid;
    char home[256];
};

int image_user(const struct image *image, struct image_user *user, struct error *err);
