import itertools
import math

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse, stats
from sklearn.metrics import mutual_info_score

from tamis.errors import TamisError
from tamis.info import (
    conditional_entropy,
    entropy,
    kl_divergence,
    mutual_information,
    pair_information,
)


def test_a_balanced_bit_is_exactly_one_bit():
    bit = np.arange(100_000) % 2
    assert mutual_information(bit, bit) == 1
    assert pair_information(bit[:, None], bit)[0, 0] == 1


@pytest.mark.parametrize("levels", [[0, 1, 2, 9], [1, 3e9, -0.5, 7], list("abcd")])
@pytest.mark.parametrize("strategy", ["quantile", "uniform"])
def test_few_values_are_levels(levels, strategy):
    assert entropy(levels * 25, strategy=strategy) == 2


def test_a_lopsided_column_keeps_its_rare_value():
    x = np.repeat([5, 0], [90, 10])
    assert mutual_information(x, x == 0) == pytest.approx(0.469, abs=5e-4)


def test_xor_in_any_order():
    x, z = np.array(list(itertools.product([0, 1], repeat=2)) * 5).T
    for a, b, c in itertools.permutations([x, z, x ^ z]):
        assert mutual_information(a, b) == 0
        assert mutual_information(a, b, given=c) == 1
        assert mutual_information([a, b], c) == 1


def test_constants_have_no_entropy():
    assert {entropy(np.full(n, 0.7)) for n in range(1, 300)} == {0}
    assert entropy([np.nan, np.inf]) == 0


def test_a_gap_is_one_level():
    assert entropy([1, 1, np.nan, -np.inf]) == entropy(["a", None]) == 1


def test_quantile_and_equal_width_bins(rng):
    x = rng.exponential(size=1000)
    assert entropy(x, bins=8) == 3
    assert entropy(x) == pytest.approx(math.log2(10))
    assert entropy(x, bins=10**9) == pytest.approx(math.log2(1000))
    widths = stats.entropy(np.histogram(x, 7)[0], base=2)
    assert entropy(x, bins=7, strategy="uniform") == pytest.approx(widths)


def test_many_repeated_labels_are_kept():
    assert entropy(np.arange(1600) % 16) == 4


def test_agrees_with_scikit_learn(rng):
    x = rng.integers(0, 9, 400)
    y = (x + rng.integers(0, 3, 400)) % 7
    assert mutual_information(x, y, base=math.e) == pytest.approx(mutual_info_score(x, y))
    assert conditional_entropy(y, x) == pytest.approx(entropy(y) - mutual_information(x, y))


def test_many_joint_columns_need_no_cube(rng):
    assert entropy(rng.integers(0, 10, (256, 200))) == 8


def test_frames_and_series():
    columns = {"a": ["u", "v", "u", "v"], "b": [True, True, False, False]}
    for frame in (pd.DataFrame(columns), pl.DataFrame(columns)):
        assert entropy(frame) == 2
        assert conditional_entropy(frame, given=frame["a"]) == 1
    series = pd.Series([0, 0, 1, 1])
    assert mutual_information(series, series.iloc[[0, 2, 1, 3]]) == 1


def test_a_table_gives_what_its_samples_give(rng):
    samples = rng.integers(0, [2, 3, 4], (60, 3))
    table = np.zeros((2, 3, 4))
    np.add.at(table, tuple(samples.T), 1)
    x, y, z = samples.T
    assert entropy(table=table / 60) == pytest.approx(entropy(samples))
    assert entropy((0, -1), table=table) == pytest.approx(entropy([x, z]))
    assert conditional_entropy(given=2, table=table) == pytest.approx(
        conditional_entropy([x, y], z)
    )
    assert mutual_information(0, 1, 2, table=table) == pytest.approx(mutual_information(x, y, z))


def test_corrected_information_averages_zero_over_all_shuffles():
    x, y = [0, 0, 1, 1, 1, 2], [0, 0, 0, 1, 1, 2]
    shuffles = set(itertools.permutations(y))
    values = [mutual_information(x, shuffle, correction=True) for shuffle in shuffles]
    assert np.mean(values) == pytest.approx(0, abs=1e-12)
    assert max(values) > 0.5


def test_corrected_entropies():
    x, z = [0, 0, 1, 2, 2, 2], [0, 1, 0, 1, 1, 1]
    whole = entropy(x, correction=True, base=math.e)
    assert whole == pytest.approx(entropy(x, base=math.e) + 2 / 12)
    shared = mutual_information(z, x, correction=True, base=math.e)
    assert conditional_entropy(x, z, correction=True, base=math.e) == pytest.approx(whole - shared)


def test_kl_reference_values():
    p, q = [0.10, 0.40, 0.50], [80, 15, 5]
    assert kl_divergence(p, q, base=math.e) == pytest.approx(1.33568, abs=5e-6)
    assert kl_divergence(q, p, base=math.e) == pytest.approx(1.40130, abs=5e-6)
    assert kl_divergence([1, 0], [1, 1]) == 1
    assert kl_divergence([1, 1], [1, 0]) == math.inf
    assert kl_divergence([1, 1], [1, 0], 1) == pytest.approx(stats.entropy([2, 2], [2, 1], 2))


def test_kl_over_the_rows_of_diabetes(data):
    frame = pd.read_csv(data / "tables" / "diabetes.csv")
    expected = {
        "BloodPressure": 12.320437,
        "SkinThickness": 12.280656,
        "BMI": 11.763647,
        "Age": 11.664003,
        "Insulin": 11.480395,
        "DiabetesPedigreeFunction": 11.441139,
        "Glucose": 11.258261,
        "Pregnancies": 10.923133,
    }
    found = {c: kl_divergence(frame[c], frame["Outcome"], 1e-9, base=math.e) for c in expected}
    assert found == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("correction", [False, True])
def test_pair_information_is_conditional_information(rng, correction):
    X, y = rng.normal(size=(300, 5)), rng.integers(0, 3, 300)
    X[rng.random(X.shape) < 0.1] = np.nan
    X[:, 3] = 0.7
    options = {"bins": 4, "correction": correction, "base": 10}
    expected = [
        [mutual_information(X[:, j], y, None if i == j else X[:, i], **options) for j in range(5)]
        for i in range(5)
    ]
    np.testing.assert_allclose(pair_information(X, y, **options), expected, atol=1e-12)


def test_pair_information_takes_any_storage_and_gaps_in_y(rng):
    X, y = rng.integers(0, 3, (90, 11)), rng.integers(0, 2, 90)
    expected = pair_information(X[5:], y[5:])
    y = np.r_[[np.nan] * 5, y[5:]]
    for form in (np.asfortranarray, np.float32, sparse.csr_array, pd.DataFrame, pl.DataFrame):
        np.testing.assert_array_equal(pair_information(form(X), y), expected)


def test_titanic_subset_values(data):
    frame = pd.read_csv(data / "tables" / "formatted_titanic.csv")
    matrix = pair_information(frame.drop(columns="survived"), frame["survived"])
    values = [0.217293, 0.618586, 1.197799, 1.830309, 2.545424, 3.462510, 4.370245, 5.304819]
    for k, value in enumerate(values, 1):
        sets = np.array(list(itertools.combinations(range(len(matrix)), k)))
        best = matrix[sets[:, :, None], sets[:, None]].sum(axis=(1, 2)).max()
        assert best == pytest.approx(value, abs=1e-6)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: entropy([]), "no rows"),
        (entropy, "x is None"),
        (lambda: entropy(1), "need `table=`"),
        (lambda: entropy([1, 2], bins=1), "bins is 1"),
        (lambda: entropy([1, 2], base=1), "base is 1"),
        (lambda: entropy([1, 2], strategy="quantiles"), "Did you mean 'quantile'"),
        (lambda: entropy(table=[0.5, -0.5]), "holds -0.5"),
        (lambda: entropy(2, table=[[1, 1]]), "axis 2"),
        (lambda: entropy(table=[1, 1], correction=True), "apply to samples"),
        (lambda: mutual_information([1, 2], [1, 2, 3]), "x has 2 rows but y has 3"),
        (lambda: mutual_information([1, 2], None), "y is None"),
        (lambda: kl_divergence([1, 1], [1, 1, 1]), "shape"),
        (lambda: kl_divergence([0, 0], [1, 1]), "p sums to 0"),
        (lambda: kl_divergence([1, 1], [1, np.nan]), "q holds nan"),
        (lambda: kl_divergence([1], [1], smoothing=-1), "smoothing is -1"),
        (lambda: pair_information([[1], [2]], [np.nan, np.nan]), "known on 0 rows"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(TamisError, match=message):
        call()


def test_kl_divergence_matches_series_by_label():
    counts = pd.Series({"a": 9, "b": 1})
    assert kl_divergence(counts, counts[::-1]) == 0
    assert kl_divergence(counts, counts[:1]) == math.inf
