/* Syscalls' names, and which of them are about files or sockets. */
#pragma once

#include "easey/events.h"

#include <stdint.h>

char *syscall_name(unsigned slot);
/* Bits of enum easey_syscall_kind. */
uint8_t syscall_kind(unsigned slot);
