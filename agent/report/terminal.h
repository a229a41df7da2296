/* Text for people. Whatever an image or file supplied is shown as plain text. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#define SCREEN_COLUMNS 80

/* One line, with control characters replaced. */
void print_line(FILE *out, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* The same, folded between words. The first line starts with `lead`, the others with as many
 * spaces. */
void print_folded(FILE *out, const char *lead, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Off, for text that goes on a web page. */
void terminal_fold(bool on);

struct bar {
    char text[160];
};
/* At most 50 cells. */
struct bar draw_bar(double share, int cells);

/* A progress bar on standard error, if that is a terminal. It goes away when done. */
void progress_show(const char *step, uint64_t done, uint64_t total);
void progress_clear(void);
