/* References, challenges and manifests. */
#include "base/http.h"
#include "image/challenge.h"
#include "image/manifest.h"
#include "image/reference.h"

#include "support.h"

#define HEX "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
#define BLOB "'digest': 'sha256:" HEX "', 'size': 1"

TEST(references_get_their_defaults)
{
    static const char *const cases[][3] = {
        {"debian", "registry-1.docker.io", "docker.io/library/debian:latest"},
        {"docker://a/b:1", "registry-1.docker.io", "docker.io/a/b:1"},
        {"index.docker.io/x", "registry-1.docker.io", "docker.io/library/x:latest"},
        {"localhost/x", "localhost", "localhost/x:latest"},
        {"localhost:5000", "registry-1.docker.io", "docker.io/library/localhost:5000"},
        {"[::1]:5000/a/b__c:v1.0", "[::1]:5000", "[::1]:5000/a/b__c:v1.0"},
        {"Site/x@sha256:" HEX, "Site", "Site/x@sha256:" HEX},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct error err;
        CLEANUP(reference_free) struct reference reference = {0};
        assert_success(reference_parse(cases[i][0], &reference, &err), &err);
        assert_string_equal(reference.host, cases[i][1]);
        assert_string_equal(reference.full, cases[i][2]);
    }
}

TEST(a_bad_reference_names_its_bad_part)
{
    static const char *const cases[][2] = {
        {"", "repository"},
        {"Debian", "lower-case"},
        {"a.org/../b", "repository"},
        {"a:-1", "not a tag"},
        {"https://a.org/b", "https://"},
        {"a.org:x/b", "host name"},
        {"a@sha256:../../etc", "digest"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct error err;
        CLEANUP(reference_free) struct reference reference = {0};
        assert_error(reference_parse(cases[i][0], &reference, &err), &err, cases[i][1]);
    }
}

TEST(a_bearer_challenge_is_found_among_others)
{
    struct challenge found;
    assert_true(challenge_parse(
        "Basic realm=\"no\", bearer Realm = \"r\\\"1\",service=s,scope=\"a:pull,push\"", &found));
    assert_string_equal(found.realm, "r\"1");
    assert_string_equal(found.service, "s");
    assert_string_equal(found.scope, "a:pull,push");
    challenge_free(&found);
    assert_false(challenge_parse("Basic realm=\"no\"", &found));
    assert_false(challenge_parse("Bearer =, \"", &found));
    assert_false(challenge_parse(NULL, &found));
}

TEST(only_loopback_counts_as_loopback)
{
    assert_true(http_is_loopback("http://127.8.0.1:5000/v2"));
    assert_true(http_is_loopback("http://[::1]/"));
    assert_true(http_is_loopback("http://localhost:1/"));
    assert_false(http_is_loopback("http://127.0.0.1.example/"));
    assert_false(http_is_loopback("http://127.0.0.1@registry.example/"));
}

TEST(a_digest_is_checked_against_the_content)
{
    struct error err;
    struct digest digest = digest_sha256("abc", 3);
    assert_string_equal(digest.text,
                        "sha256:ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
    assert_success(digest_verify(&digest, "abc", 3, &err), &err);
    assert_error(digest_verify(&digest, "abd", 3, &err), &err, "wrong digest");
}

TEST(an_index_for_other_platforms_lists_them)
{
    struct error err;
    AUTO_JSON json_object *index =
        json_of("{'manifests': [{'platform': {'os': 'linux', 'architecture': 'arm64'}},"
                "{'platform': {'os': 'unknown', 'architecture': 'unknown'}}]}");
    json_object *entries = index_entries(index);
    assert_false(index_entry_fits(json_object_array_get_idx(entries, 0), &NODE_PLATFORM));
    assert_false(index_entry_fits(json_object_array_get_idx(entries, 1), &NODE_PLATFORM));
    assert_error(index_mismatch(entries, &NODE_PLATFORM, &err), &err, "is for linux/arm64; use");
}

TEST(a_manifest_that_is_no_image_is_refused)
{
    static const char *const cases[][2] = {
        {"{'schemaVersion': 1}", "schema 1"},
        {"{'layers': []}", "no configuration"},
        {"{'config': {" BLOB "}, 'layers': [{'mediaType': 'chart', " BLOB "}]}", "not a tar"},
        {"{'config': {" BLOB "}, 'layers': [{'digest': 'sha256:" HEX "', 'size': -1}]}", "size"},
        {"{'config': {" BLOB "}, 'layers': [null]}", "layer 1"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct error err;
        struct descriptor config;
        CLEANUP(layer_list_free) struct layer_list layers = {0};
        AUTO_JSON json_object *json = json_of(cases[i][0]);
        assert_error(manifest_parse(json, &config, &layers, &err), &err, cases[i][1]);
    }
}

TEST(a_configuration_must_fit_its_manifest)
{
    static const char *const cases[][2] = {
        {"{'rootfs': {'diff_ids': ['sha256:" HEX "']}}", "0 layers but the configuration 1"},
        {"{'architecture': 'riscv64'}", "linux/riscv64"},
        {"{'config': {'Cmd': 'sh'}}", "Cmd is not a list"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct error err;
        CLEANUP(image_free) struct image image = {0};
        AUTO_JSON json_object *json = json_of(cases[i][0]);
        assert_error(config_parse(json, &NODE_PLATFORM, &(struct layer_list){0}, &image, &err),
                     &err, cases[i][1]);
    }
}

RUN(CASE(references_get_their_defaults), CASE(a_bad_reference_names_its_bad_part),
    CASE(a_bearer_challenge_is_found_among_others), CASE(only_loopback_counts_as_loopback),
    CASE(a_digest_is_checked_against_the_content), CASE(an_index_for_other_platforms_lists_them),
    CASE(a_manifest_that_is_no_image_is_refused), CASE(a_configuration_must_fit_its_manifest))
