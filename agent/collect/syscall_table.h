/* Syscalls' names, and which of them are about files or sockets. */
#pragma once

#include "easey/events.h"

char *syscall_name(unsigned slot);
enum easey_syscall_kind syscall_kind(unsigned slot);
