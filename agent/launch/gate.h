/* Our side of the gate; easey/gate.h has the protocol. */
#pragma once

#include "easey/gate.h"
#include "launch/keeper.h"

int gate_write_program(int directory, const char *name);

/* Gives the socket, and its name. */
int gate_listen(char *name, size_t size);
/* Anyone can connect to an abstract socket, so this is -1 unless it was one of the keeper's own. */
int gate_accept(int listener, pid_t keeper, pid_t *pid);
int gate_order(int fd, const struct keeper *keeper);
/* 0 if there is none, and the program runs. */
int gate_read_refusal(int fd, const struct launch_plan *plan, struct error *err);
