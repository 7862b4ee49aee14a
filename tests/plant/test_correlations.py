import numpy as np
import pytest

from tamis.methods.linear import linear
from tamis.methods.path import Pick
from tamis.validation.certainty import overlaps
from tamis.validation.correlations import growing, usual_order


@pytest.mark.parametrize("picks", [[], [4, 14, 12]])
@pytest.mark.parametrize("two_classes", [False, True])
def test_one_pass_agrees_with_a_pass_for_each_fold(problem_of, walks, rng, picks, two_classes):
    tags = {name: vector + 1e6 for name, vector in walks(400, 12).items()}
    y = tags["t4"] - tags["t1"] + rng.standard_normal(400)
    tags["t2"][rng.random(400) < 0.3] = np.nan
    y[[0, 50, 399]], tags["t3"][[0, 50]] = np.nan, 1e30
    tags |= {"late": np.r_[np.full(200, 0.7), rng.random(200)], "empty": np.full(400, np.nan)}
    tags["mode"] = rng.choice(["a", "b", "c"], 400)
    y = np.where(np.isnan(y), y, y > np.nanmedian(y[:150])) if two_classes else y
    problem = problem_of(tags | {"y": y}, max_lag=3)

    found = growing(problem, [150, 300], picks)
    for size, order in zip([150, 300, 397], found.orders, strict=True):
        fit = linear(part := problem.take(np.arange(size)))
        assert order.tolist() == usual_order(part, fit.moments, fit.freedom).tolist()
    np.testing.assert_allclose(found.moments.correlation, fit.moments.correlation)
    expected = overlaps(problem, [Pick(column, 0) for column in picks])
    np.testing.assert_allclose(found.overlap, expected, atol=1e-9)
