#include "easey/regression.h"

#include "support.h"

#define ROWS 400

static struct training_row rows[ROWS];
static double held_out[ROWS];

/* Ten families that follow one line. */
static void make_rows(void)
{
    for (size_t i = 0; i < ROWS; i++) {
        rows[i] = (struct training_row){.family = i % 10};
        rows[i].features[0] = (double)(i % 7) / 6;
        rows[i].features[1] = (double)(i % 13) / 12;
        rows[i].label = 0.1 + 0.6 * rows[i].features[0] + 0.2 * rows[i].features[1];
    }
}

TEST(a_line_is_recovered)
{
    struct regression model;
    make_rows();
    assert_true(regression_fit(rows, ROWS, &model, held_out));
    assert_between(model.intercept, 0.09, 0.11);
    assert_between(model.weights[0], 0.59, 0.61);
    assert_between(model.weights[1], 0.19, 0.21);
    assert_near(model.weights[2], 0);
    assert_between(model.error_90[1], 0, 0.01);
    assert_false(regression_is_outside(&model, 0, 1) || regression_is_outside(&model, 2, 0.05));
    assert_true(regression_is_outside(&model, 2, 0.5));
}

TEST(a_held_out_family_cannot_teach_its_own_estimate)
{
    struct regression model;
    make_rows();
    for (size_t i = 0; i < ROWS; i += 10)
        rows[i] = (struct training_row){.label = 1, .features = {[2] = 1}};
    assert_true(regression_fit(rows, ROWS, &model, held_out));
    assert_between(regression_predict(&model, rows[0].features), 0.95, 1);
    assert_between(held_out[0], 0.09, 0.11);
}

TEST(one_family_cannot_be_validated)
{
    struct regression model;
    make_rows();
    assert_false(regression_fit(rows, 1, &model, held_out));
}

TEST(accuracy_averages_the_two_classes)
{
    const struct training_row known[] = {
        {.label = 0.9}, {.label = 0.5}, {.label = 0}, {.label = 0}};
    struct accuracy accuracy = regression_accuracy(known, (double[]){0.9, 0.1, 0, 0}, 4);
    assert_near(accuracy.mean_error, 0.1);
    assert_near(accuracy.macro_f1, (2.0 / 3 + 0.8) / 2);
}

RUN(CASE(a_line_is_recovered), CASE(a_held_out_family_cannot_teach_its_own_estimate),
    CASE(one_family_cannot_be_validated), CASE(accuracy_averages_the_two_classes))
