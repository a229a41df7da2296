/* A name service module that knows one user, as a site's directory service would. */
#include <nss.h>
#include <pwd.h>
#include <stddef.h>

enum nss_status find_user(uid_t uid, struct passwd *user) __asm__("_nss_site_getpwuid_r");

enum nss_status find_user(uid_t uid, struct passwd *user)
{
    *user = (struct passwd){"remote", "x", uid, uid, "", "/home", "/bin/sh"};
    return uid == 61001 ? NSS_STATUS_SUCCESS : NSS_STATUS_NOTFOUND;
}
