/*
 * Finds the memory operands around a sampled instruction.
 */
#pragma once

#include "easey/events.h"
#include "easey/observation.h"

/* How much code to give the decoder on each side of the pointer, where there is that much. */
#define DECODE_REACH ((size_t)512)

struct operand {
    uint64_t key; /* the same for every pointer in one loop */
    int64_t displacement;
    int8_t base; /* register numbers, or -1 */
    int8_t index;
    uint8_t scale;
    uint8_t behind;
    bool regular;
    bool store;
    bool gather;
    bool string;
};

/* The operands whose addresses the registers at one pointer still determine, nearest first. */
struct site {
    enum instruction_kind instruction; /* the one before the pointer */
    size_t count;
    struct operand operands[OBSERVATION_TOUCHES];
};

/* `bytes[at]` is the instruction at the pointer, and `position` identifies it within its file. */
void decode_site(const uint8_t *bytes, size_t size, size_t at, uint64_t position,
                 struct site *site);

/* False for the stack, which is always cached. */
bool operand_address(const struct operand *operand, const __u64 registers[EASEY_REGISTERS],
                     uint64_t *address);
