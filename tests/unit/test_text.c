/* Text, CSV, JSON and the hash map. */
#include "base/csv.h"
#include "base/map.h"
#include "base/text.h"

#include "support.h"

TEST(printable_text_cannot_steer_a_terminal)
{
    AUTO_FREE char *clean = text_printable("a\033[2Jb\n\xc2\x9b\xff caf\xc3\xa9");
    assert_string_equal(clean, "a?[2Jb ?? caf\xc3\xa9");
}

TEST(valid_text_drops_only_what_is_not_utf8)
{
    AUTO_FREE char *clean = text_valid("\t\xc0\x80|\xed\xa0\x80|\xe2\x82\xac|\xe2\x82");
    assert_string_equal(clean, "\t??|??\?|\xe2\x82\xac|??");
}

TEST(sizes_have_at_most_three_digits)
{
    assert_string_equal(text_size(999).text, "999 B");
    assert_string_equal(text_size(1.5 * MIB).text, "1.5 MiB");
    assert_string_equal(text_size(512 * MIB).text, "512 MiB");
    assert_string_equal(text_size(1023 * MIB).text, "1.0 GiB");
}

TEST(an_assignment_replaces_only_its_own_name)
{
    CLEANUP(strings_free) struct strings list = {0};
    strings_assign(&list, "AB=1");
    strings_assign(&list, "A=2");
    strings_assign(&list, "A=3=4");
    assert_int_equal(list.count, 2);
    assert_string_equal(strings_lookup(&list, "A"), "3=4");
    assert_string_equal(strings_lookup(&list, "AB"), "1");
}

static void assert_row(struct csv *csv, size_t line, const char *wanted)
{
    CLEANUP(strings_free) struct strings cells = {0};
    assert_true(csv_next(csv, &cells));
    AUTO_FREE char *joined = strings_join(&cells, "|");
    assert_string_equal(joined, wanted);
    assert_int_equal(csv->line, line);
}

TEST(csv_takes_quotes_comments_and_any_line_ending)
{
    struct csv csv = csv_start("# a, note\na; b ;\"c;\"\"d\"\"\"\r\n;;\r\n\"1\n2\";;3,5\rlast");
    assert_row(&csv, 2, "a|b|c;\"d\"");
    assert_row(&csv, 4, "1\n2||3,5");
    assert_row(&csv, 6, "last");
    assert_false(csv_next(&csv, &(struct strings){0}));
}

TEST(json_errors_say_where)
{
    static const char *const cases[][2] = {
        {" \n", "empty"},
        {"{\n\"a\": 1\n\"b\": 2}", "line 3"},
        {"{\"a\": [1", "ends early"},
        {"{} {}", "text after"},
        {"[]", "object"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct error err;
        json_object *json = NULL;
        assert_error(json_parse(cases[i][0], strlen(cases[i][0]), &json, &err), &err, cases[i][1]);
    }
}

TEST(a_map_keeps_every_key_as_it_grows)
{
    static int values[5000];
    struct map map = {0};
    for (uint64_t i = 0; i < COUNT_OF(values); i++)
        assert_null(map_put(&map, i << 32, &values[i]));
    assert_ptr_equal(map_put(&map, 0, &values[0]), &values[0]);
    for (uint64_t i = 0; i < COUNT_OF(values); i++)
        assert_ptr_equal(map_get(&map, i << 32), &values[i]);
    assert_null(map_get(&map, 1));
    map_clear(&map, NULL);
}

RUN(CASE(printable_text_cannot_steer_a_terminal), CASE(valid_text_drops_only_what_is_not_utf8),
    CASE(sizes_have_at_most_three_digits), CASE(an_assignment_replaces_only_its_own_name),
    CASE(csv_takes_quotes_comments_and_any_line_ending), CASE(json_errors_say_where),
    CASE(a_map_keeps_every_key_as_it_grows))
