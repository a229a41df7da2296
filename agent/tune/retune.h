/* Tries the tunlets' tuning points, and keeps those that measure faster. */
#pragma once

#include "tune/trial.h"

/*
 * Each is tried on top of those kept before it, and gets its `kept` and `speedup`. `*interrupt` is
 * the signal that cut it short, or 0. `on_try` is told of each before its runs.
 */
int retune(struct start *start, const struct timing *timing, struct tuning_list *tunings,
           void (*on_try)(const struct tuning *tuning), int *interrupt, struct error *err);
