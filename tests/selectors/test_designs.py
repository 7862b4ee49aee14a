"""Groups, pairs, covariates, depth, weights, survival and several targets."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import tamis
from tamis.data.table import as_table, as_target
from tamis.data.table.target import martingale_residuals
from tamis.methods.adjusting import unweighted, with_covariates
from tamis.methods.association import associations
from tamis.methods.depth import depth
from tamis.methods.problem import make_problem
from tamis.scores.association import moderated


def found(fitted):
    return sorted(fitted.selected_.tolist())


def association(X, y, covariates=None, **design):
    problem = make_problem(as_table(X), as_target(y), None, **design)
    if covariates is not None:
        problem = with_covariates(problem, as_table(covariates))
    return associations(problem)


def counts(rng, sizes, n_columns=400, changes=1.0):
    means = np.exp(rng.normal(3, 1.5, n_columns)) * sizes[:, None] * changes
    return rng.poisson(means * rng.gamma(10, 0.1, means.shape))


def test_numbered_batches_are_levels(rng):
    batch = np.repeat(np.arange(4), 25)
    y = rng.random(100) < np.array([0.1, 0.9, 0.1, 0.9])[batch]
    X = np.c_[rng.normal(size=(100, 300)) + rng.normal(size=(4, 300))[batch], batch + 1]
    assert len(tamis.Auto(fdr=0.05).fit(X, y).selected_) > 50
    assert len(tamis.Auto(fdr=0.05, adjust=[300]).fit(X, y).selected_) <= 1


def test_pairs_give_the_paired_t_test(rng):
    pair, y = np.repeat(np.arange(12), 2), np.tile([0, 1], 12)
    X = rng.normal(size=(24, 5)) + 3 * rng.normal(size=(12, 5))[pair]
    result = association(X, y, groups=pair)
    assert result.scores.pvalues == pytest.approx(stats.ttest_rel(X[1::2], X[::2]).pvalue)
    assert result.effects == pytest.approx((X[1::2] - X[::2]).mean(axis=0))


def test_a_label_of_whole_groups_gives_the_t_test_of_their_means(rng):
    group = np.repeat(np.arange(14), rng.integers(1, 6, 14))
    X = rng.normal(size=(len(group), 5))
    means = pd.DataFrame(X).groupby(group).mean().to_numpy()
    expected = stats.ttest_ind(means[1::2], means[::2]).pvalue
    assert association(X, group % 2, groups=group).scores.pvalues == pytest.approx(expected)


@pytest.mark.parametrize("n_classes", [0, 2, 4])
def test_covariates_give_the_f_test_of_nested_models(rng, n_classes):
    y = rng.integers(n_classes, size=60) if n_classes else rng.normal(size=60)
    Z = pd.DataFrame({"age": y + rng.normal(size=60), "site": rng.choice(list("abc"), 60)})
    X = rng.normal(size=(60, 4)) + Z[["age"]].to_numpy()
    X[:7, 0] = np.nan
    small = np.c_[pd.get_dummies(Z).to_numpy(float)]
    large = np.c_[small, np.eye(n_classes)[y][:, 1:] if n_classes else y]
    expected = []
    for x in X.T:
        rows = ~np.isnan(x)
        a, b = (np.linalg.lstsq(model[rows], x[rows])[1][0] for model in (small, large))
        extra, free = large.shape[1] - small.shape[1], rows.sum() - large.shape[1]
        expected.append(stats.f.sf((a - b) / extra / (b / free), extra, free))
    assert association(X, y, Z).scores.pvalues == pytest.approx(expected)


def test_a_category_is_tested_by_analysis_of_variance(rng):
    level, y = rng.integers(4, size=80), rng.normal(size=80)
    expected = stats.f_oneway(*(y[level == one] for one in range(4))).pvalue
    frame = pd.DataFrame({"level": np.array(list("abcd"))[level]})
    assert association(frame, y).scores.pvalues == pytest.approx([expected])


def test_moderation_finds_the_prior_and_spares_a_column_in_other_units(rng):
    variances = 8 / rng.chisquare(8, 20_000) * rng.chisquare(4, 20_000) / 4
    variances[0] = 1e-12
    shrunk, freedom = moderated(variances, np.full(20_000, 4.0))
    assert 9.5 < freedom[1] < 13
    assert (shrunk[0], freedom[0]) == (1e-12, 4)


@pytest.mark.parametrize("selector", [tamis.Auto, tamis.KBest])
@pytest.mark.parametrize("design", ["groups", "pairs", "batch", "depth"])
def test_the_false_discovery_rate_holds_with_power(rng, selector, design):
    false, true = [], []
    for _ in range(12):
        y, groups, options = np.arange(48) % 2, None, {}
        X = rng.normal(size=(48, 400))
        X[:, :20] += 1.6 * y[:, None]
        if design == "groups":
            groups = np.repeat(np.arange(48), 4)
            X, y = X[groups] + rng.normal(size=(192, 400)) / 3, y[groups]
        elif design == "pairs":
            groups = np.arange(48) // 2
            X += 5 * rng.normal(size=(24, 400))[groups]
        elif design == "batch":
            batch = np.where(rng.random(48) < 0.75, y, 1 - y)
            X[:, 20:200] += 3 * batch[:, None]
            X[:, -1], options = batch, {"adjust": [399]}
        else:
            changes = np.where(np.arange(400) < 20, 1 + 1.5 * y[:, None], 1)
            X = counts(rng, np.exp(y + rng.normal(size=48) / 4), changes=changes)
        picks = selector(fdr=0.1, **options).fit(X, y, groups).selected_
        false.append(np.sum(picks >= 20) / max(len(picks), 1)), true.append(np.sum(picks < 20))
    assert np.mean(false) < 0.15
    assert np.mean(true) > 16


def test_counts_give_fold_changes_directions_and_q_values(rng):
    y = np.arange(200) % 2
    changes = np.ones((200, 400))
    changes[y == 1, :2] = 4, 0.5
    effects = tamis.Auto(fdr=0.01).fit(counts(rng, 1.0 + 2 * y, changes=changes), y).effects_
    assert [effects[name]["direction"] for name in ("x0", "x1")] == ["up", "down"]
    assert [effects[name]["effect"] for name in ("x0", "x1")] == pytest.approx([2, -1], abs=0.3)
    assert effects["x0"]["p_value"] < effects["x0"]["q_value"] < 0.01


def test_depth_is_not_on_the_short_list(rng):
    y = np.arange(80) % 2
    sizes, changes = np.exp(y + rng.normal(size=80) / 4), np.ones((80, 400))
    assert found(tamis.Auto().fit(counts(rng, sizes), y)) == []
    changes[y == 1, 7] = 0.2
    assert found(tamis.Auto(1).fit(counts(rng, sizes, changes=changes), y)) == [7]


def test_ratings_and_genotypes_are_not_counts(rng):
    X = rng.binomial(4, rng.uniform(0.2, 0.8, (100, 1)), (100, 200))
    assert depth(make_problem(as_table(X), as_target(np.arange(100) % 2), 1)) is None


@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_every_method_adjusts(selector, rng, n_classes):
    age, X = rng.normal(size=400), rng.normal(size=(400, 8))
    y = 2 * age + X[:, 0] + rng.normal(size=400) / 3
    X[:, 1:4] = age[:, None] + X[:, 1:4] / 3
    X[:, 7] = age
    y = pd.qcut(y, n_classes, labels=False) if n_classes else y
    assert found(selector(1, adjust=[7]).fit(X, y)) == [0]


def test_every_method_follows_the_weights(selector, rng):
    X, heavy = rng.normal(size=(600, 6)), np.arange(600) % 4 == 0
    y = np.where(heavy, X[:, 1], X[:, 4]) + rng.normal(size=600) / 5
    assert found(selector(1).fit(X, y)) == [4]
    assert found(selector(1).fit(X, y, sample_weight=np.where(heavy, 2.5, 0.05))) == [1]


def test_weighted_guesses_repeat_no_proved_column(rng):
    X = rng.normal(size=(300, 30))
    X[:, 1] = X[:, 0] + X[:, 1]
    y, weights = X[:, 0] - X[:, 1] / 2 + X[:, 2] > 0, rng.uniform(0.5, 2, 300)
    assert len(set(tamis.Auto(25).fit(X, y, sample_weight=weights).selected_)) == 25
    problem = make_problem(as_table(X), as_target(y), 9, weights=weights)
    assert (unweighted(problem).keep, unweighted(problem.keeping([4])).keep) == ((), (4,))


def test_scores_that_count_rows_take_any_weights(rng):
    X, heavy = rng.normal(size=(600, 6)), np.arange(600) % 4 == 0
    y, weights = np.where(heavy, X[:, 1], X[:, 4]), np.where(heavy, 2.5, 0.05)
    assert found(tamis.KBest(1, score_func="mi").fit(X, y, sample_weight=weights)) == [1]


def test_whole_weights_repeat_rows_in_forward_selection(rng):
    X, weights = rng.normal(size=(90, 12)) @ rng.normal(size=(12, 12)), rng.integers(4, size=90)
    y, rows = np.digitize(X[:, 0] + X[:, 5], [-2, 2]), np.repeat(np.arange(90), weights)
    weighted = tamis.Forward(5, distinct=False).fit(X, y, sample_weight=weights)
    assert weighted.gains_ == pytest.approx(
        tamis.Forward(5, distinct=False).fit(X[rows], y[rows]).gains_
    )


def test_martingale_residuals_give_the_log_rank_score(rng):
    time, event = rng.integers(1, 15, 80) * 1.0, rng.random(80) < 0.7
    x = rng.normal(size=80)
    score = sum(x[i] - x[time >= time[i]].mean() for i in np.flatnonzero(event))
    assert x @ martingale_residuals(time, event) == pytest.approx(score)


def test_every_method_allows_for_censoring(selector, rng):
    X = rng.normal(size=(600, 8))
    death, leaving = (rng.exponential(np.exp(-risk)) for risk in (X[:, 2], 2 * X[:, 5]))
    time, event = np.minimum(death, leaving), death < leaving
    fitted = selector(1).fit(X, time, event=event)
    assert (found(fitted), fitted.task_) == ([2], "survival")
    assert found(selector(1).fit(X, np.rec.fromarrays([event, time]))) == [2]


@pytest.mark.parametrize("labels", [(0, 1), (1, 2), ("Living", "Dead"), ("censored", "ill")])
def test_the_event_is_told_from_censoring(rng, labels):
    X = rng.normal(size=(300, 3))
    event = rng.random(300) < 1 / (1 + np.exp(-2 * X[:, 0]))
    fitted = tamis.Auto(fdr=0.01).fit(X, rng.random(300), event=np.array(labels)[event * 1])
    assert fitted.effects_["x0"]["direction"] == "up"


def test_several_targets_get_one_list(selector, rng):
    X = rng.normal(size=(500, 20))
    Y = np.c_[X[:, 1] + X[:, 2], 1000 * X[:, 2], X[:, 9]] + rng.normal(size=(500, 3)) / 3
    Y[:, 1] += 500 * rng.normal(size=500)
    assert found(selector(3).fit(X, Y)) == found(selector(3).fit(X, Y[:, ::-1])) == [1, 2, 9]


def test_the_joint_list_has_the_curves_and_pairs_of_each_target(rng):
    X = rng.normal(size=(1000, 60))
    Y = np.c_[X[:, 1] ** 2, X[:, 2] * X[:, 3], X[:, 4]] + rng.normal(size=(1000, 3)) / 3
    assert found(tamis.Auto().fit(X, Y)) == [1, 2, 3, 4]


def test_automatic_k_has_no_cap_but_the_users(rng):
    X = rng.normal(size=(1500, 150))
    y = X[:, :70].sum(axis=1) + rng.normal(size=1500)
    chosen = found(tamis.Forward().fit(X, y))
    assert chosen[:70] == list(range(70))
    assert len(chosen) < 77
    assert len(tamis.Forward(max_k=8).fit(X, y).selected_) <= 8
    assert len(tamis.Forward(min_k=4).fit(X, X[:, 0]).selected_) == 4


@pytest.mark.parametrize(("n_rows", "n_cases"), [(200, 4), (1000, 15)])
def test_a_rare_value_in_a_rare_class_is_no_discovery_by_chance(rng, n_rows, n_cases):
    y, false = np.arange(n_rows) < n_cases, 0
    for _ in range(10):
        X = 1.0 * (rng.random((n_rows, 300)) < 0.02)
        X[:4, 0] = 1
        picks = found(tamis.Auto(fdr=0.1).fit(X, y))
        false += len(set(picks) - {0})
        assert 0 in picks or n_cases > 4
    assert false <= 3
