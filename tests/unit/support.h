/* What the unit tests share. */
#pragma once

#include "base/json.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* cmocka has a `fail` of its own. */
#undef fail
#include <cmocka.h>

#define MIB ((double)(1 << 20))

#define TEST(name) static void name(void **state __attribute__((unused)))
/* Each test runs in an empty directory of its own. */
#define CASE(name) cmocka_unit_test_setup_teardown(name, enter_scratch, leave_scratch)
#define RUN(...)                                          \
    int main(void)                                        \
    {                                                     \
        const struct CMUnitTest tests[] = {__VA_ARGS__};  \
        return cmocka_run_group_tests(tests, NULL, NULL); \
    }

int enter_scratch(void **state);
int leave_scratch(void **state);

/* Unlike cmocka's, these fail on NAN. */
#define assert_between(value, low, high) check_between(value, low, high, #value, __LINE__)
#define assert_near(value, wanted) assert_between(value, (wanted)-1e-6, (wanted) + 1e-6)
void check_between(double value, double low, double high, const char *what, int line);

void assert_contains(const char *text, const char *part);
/* The call failed, with `part` in its message. */
void assert_error(int result, const struct error *err, const char *part);
void assert_success(int result, const struct error *err);

/* Makes the file's directory too. */
void write_file(const char *path, const char *text);
void assert_file(const char *path, const char *text);
/* Single quotes stand for double ones. */
json_object *json_of(const char *text);
