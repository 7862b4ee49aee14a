import numpy as np
import pytest

from tamis.info.levels import Binning


def levels(vector, bins, dtype=np.float64, categorical=False, **options):
    vectors = np.array([vector], dtype)
    return Binning(bins, bins, **options).levels(vectors, np.array([categorical]))[0]


def ranks_with_gaps_last(vector):
    return np.unique(np.where(np.isfinite(vector), vector, np.inf), return_inverse=True)[1]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    "values",
    [
        [0, 1, 2],
        [-16, 0, 46],
        [-17, 0, 47],
        [0, 1, np.nan],
        [-2, 5, np.inf, -np.inf],
        [0.5, 1e30, np.nan, -np.inf],
        np.arange(300),
    ],
)
@pytest.mark.parametrize("n_rows", [5000, 40_000])
def test_few_values_are_coded_by_rank(rng, values, dtype, n_rows):
    vector = rng.choice(values, n_rows)
    np.testing.assert_array_equal(levels(vector, 300, dtype), ranks_with_gaps_last(vector))


def test_a_late_fraction_is_noticed():
    vector = np.r_[np.arange(40_000) % 3, 0.5]
    np.testing.assert_array_equal(levels(vector, 10), ranks_with_gaps_last(vector))


@pytest.mark.parametrize("bins", [2, 5, 100])
def test_quantile_bins_have_equal_counts(rng, bins):
    vector = 1e10 + rng.permutation(3000)
    np.testing.assert_array_equal(levels(vector, bins), ranks_with_gaps_last(vector) * bins // 3000)


@pytest.mark.parametrize("bins", [3, 100])
def test_equal_width_bins(rng, bins):
    vector = rng.normal(size=3000)
    expected = np.digitize(vector, np.linspace(vector.min(), vector.max(), bins + 1)[1:-1])
    np.testing.assert_array_equal(levels(vector, bins, strategy="uniform"), expected)


@pytest.mark.parametrize(("below", "above"), [(0, 20), (20, 0), (10, 10), (10, 600)])
def test_a_common_value_swallows_no_rare_one(rng, below, above):
    vector = np.r_[-rng.random(below), np.zeros(400), rng.random(above)]
    codes = levels(vector, 3)
    assert not np.isin(codes[vector != 0], codes[vector == 0]).any()


def test_bins_are_ordered_and_keep_ties_together(rng):
    for _ in range(200):
        vector = np.sort(rng.geometric(rng.uniform(0.05, 0.9), rng.integers(1, 60)) * rng.normal())
        bins = rng.integers(2, 8)
        codes = levels(vector, bins).astype(int)
        assert codes[0] == 0
        assert set(np.diff(codes)) <= {0, 1}
        assert not np.diff(codes)[np.diff(vector) == 0].any()
        assert min(len(set(vector)), 2) <= codes[-1] + 1 <= bins


def test_rare_categories_share_a_level():
    codes = levels([7, 7, 7, 2, 4, np.nan, np.nan, np.nan], 2, categorical=True, rare=3)
    assert codes.tolist() == [1, 1, 1, 2, 2, 0, 0, 0]


def test_the_bin_count_follows_the_rows():
    bins = [Binning.choose(n, 2, correction=True).bins for n in (2, 100, 200, 300, 10**6)]
    assert bins == [3, 3, 4, 5, 6]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("strategy", ["quantile", "uniform"])
def test_selection_finds_the_same_levels_as_a_sort(rng, dtype, strategy):
    for n_rows in 1, 7, 64, 300, 3001:
        x, some = rng.normal(size=n_rows), rng.random(n_rows) < 0.1
        vectors = [x, np.sort(x), x.round(1), (3 * x).round() / 2, np.exp(4 * x), x * some, 1e6 + x]
        vectors += [np.where(some, other, x) for other in (np.nan, -np.inf, 0.5, 3e38)]
        vectors = np.array([*vectors, x * np.nan, 0 * x + 0.5], dtype)
        for bins, few in (2, 2), (6, 10), (10, 32):
            by_sort, by_selection = (
                Binning(bins, few, 0, strategy, sorting).levels(
                    vectors, np.zeros(len(vectors), bool)
                )
                for sorting in (True, False)
            )
            np.testing.assert_array_equal(by_selection, by_sort)


@pytest.mark.parametrize("strategy", ["quantile", "uniform"])
def test_strided_columns_get_the_same_levels(rng, strategy):
    X = rng.normal(size=(20_011, 9))
    X[:, 1], X[:, 2], X[:, 3] = X[:, 1].round(2), X[:, 2] > 1, np.exp(4 * X[:, 3])
    X[::7, 4], X[5::9, 4], X[:, 5], X[77, 6] = np.nan, -np.inf, np.nan, 1e30
    binning, vectors = Binning(10, 32, 0, strategy), X[:, :8].T
    expected = binning.levels(vectors.copy(), np.zeros(8, bool))
    np.testing.assert_array_equal(
        binning.strided_levels(vectors), np.pad(expected, [(0, 0), (0, 64)])
    )
    assert binning.strided_levels(X[:, 2:4].T) is None


def test_a_long_column_gets_even_bins_and_keeps_its_rare_values(rng):
    n_rows = 300_000
    vectors = np.array([rng.normal(size=n_rows), np.arange(n_rows) % 600 + 0.5, np.zeros(n_rows)])
    vectors[2, [7, 8]] = 0.25, 0.5
    codes = Binning(6, 10, sorting=False).levels(vectors, np.zeros(3, bool))
    for vector in codes[:2]:
        assert np.bincount(vector).tolist() == [n_rows // 6] * 6
    assert np.bincount(codes[2]).tolist() == [n_rows - 2, 1, 1]
