#include "collect/syscall_table.h"

#include "base/alloc.h"

#include <stdio.h>
#include <string.h>

static const char *const names[EASEY_SYSCALL_SLOTS] = {
#include "syscall_names.inc"
    [EASEY_SYSCALL_OTHER] = "(other)",
    [EASEY_SYSCALL_COMPAT] = "(32-bit)",
};

/* Each name has a space on both sides. A syscall has the bits of every row that names it. */
static const struct {
    unsigned bits;
    const char *names;
} kinds[] = {
    {EASEY_SYSCALL_ON_DESCRIPTOR,
     " read write readv writev pread64 pwrite64 preadv pwritev preadv2 pwritev2 sendfile splice"
     " copy_file_range lseek close fstat "},
    {EASEY_SYSCALL_ON_FILE,
     " open openat openat2 creat stat lstat newfstatat statx statfs access faccessat faccessat2"
     " getdents getdents64 readlink readlinkat mkdir mkdirat rmdir unlink unlinkat rename"
     " renameat renameat2 link linkat symlink symlinkat truncate ftruncate fallocate fsync"
     " fdatasync sync syncfs sync_file_range msync readahead fadvise64 chmod fchmod fchmodat"
     " chown fchown fchownat utimensat getxattr lgetxattr fgetxattr io_submit io_getevents"
     " io_pgetevents "},
    {EASEY_SYSCALL_ON_SOCKET, " connect sendto sendmsg sendmmsg recvfrom recvmsg recvmmsg"
                              " process_vm_readv process_vm_writev "},
    {EASEY_SYSCALL_READS, " read readv pread64 preadv preadv2 recvfrom recvmsg process_vm_readv"
                          " splice copy_file_range "},
    {EASEY_SYSCALL_WRITES, " write writev pwrite64 pwritev pwritev2 sendto sendmsg sendfile"
                           " process_vm_writev copy_file_range "},
    {EASEY_SYSCALL_OPENS, " open openat openat2 "},
};

char *syscall_name(unsigned slot)
{
    return names[slot] ? xstrdup(names[slot]) : xformat("syscall_%u", slot);
}

uint8_t syscall_kind(unsigned slot)
{
    char word[64];
    unsigned bits = EASEY_SYSCALL_PLAIN;
    snprintf(word, sizeof word, " %s ", names[slot] ? names[slot] : "?");
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (strstr(kinds[i].names, word))
            bits |= kinds[i].bits;
    return (uint8_t)bits;
}
