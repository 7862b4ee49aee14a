import itertools

import numpy as np
import polars as pl
import pytest
from matplotlib.figure import Figure

import tamis
from tamis import TamisError, plots
from tamis.network import grow
from tamis.plots.scales import spread

NAMES = ["$x$", "$\\frac{$", "<b>"]  # The second is no valid formula.
Q = np.array([[3.0, 0, 1], [0, 2, 2], [0, 2, 1]])


@pytest.fixture
def ax():
    return Figure().add_subplot()


def texts(artists):
    return [artist.get_text() for artist in artists]


CALLS = {
    "score_ranking": ([1, 2, 3], NAMES),
    "information_matrix": (Q, NAMES),
    "qubo_graph": (Q, NAMES),
    "energy_landscape": (Q, 2),
    "selection_grid": ([[0], [1, 2]], NAMES),
    "signature_network": ([NAMES[:2], NAMES[1:]],),
    "kernel_matrix": (np.eye(6), NAMES * 2),
    "alignment_loss": ([3, 1, 2],),
}


@pytest.mark.parametrize("name", plots.__all__)
def test_each_plot_takes_or_makes_axes_and_keeps_names_as_text(name, ax, pyplot, awkward_result):
    plot, arguments = getattr(plots, name), CALLS.get(name, [awkward_result])
    assert plot(*arguments, ax=ax) is ax
    assert ax.has_data()
    assert not pyplot.get_fignums()
    made = plot(*arguments)
    assert made.figure is pyplot.gcf()
    made.figure.canvas.draw()


def test_ranking_leaves_out_gaps_and_holds_infinity(ax):
    plots.score_ranking([1, np.nan, np.inf, 2], "abcd", chosen=["d"], ax=ax)
    assert texts(ax.get_yticklabels()) == ["c", "d", "a"]
    assert texts(ax.texts) == ["inf", "2", "1"]
    first, second, third = (bar.get_facecolor() for bar in ax.patches)
    assert first == third != second


@pytest.mark.parametrize("penalty", [0.1, 50])
def test_landscape_has_the_energy_of_every_set(ax, rng, penalty):
    matrix = rng.normal(size=(6, 6))
    plots.energy_landscape(matrix, 2, penalty=penalty, ax=ax)
    sets = np.array(list(itertools.product([0, 1], repeat=6)))
    energies = np.array([penalty * (x.sum() - 2) ** 2 - x @ matrix @ x for x in sets])
    *sizes, ring = ax.lines
    for size, line in enumerate(sizes):
        np.testing.assert_allclose(line.get_ydata(), np.sort(energies[sets.sum(axis=1) == size]))
    assert sizes[2].get_label().startswith("Feasible")
    np.testing.assert_allclose(ring.get_ydata(), energies.min())


def test_grid_shows_a_column_that_leaves(ax):
    plots.selection_grid([["a"], ["b", "c"], ["a", "b", "c"]], ax=ax)
    assert [k for k, row in ax.lines[0].get_xydata() if row == 0] == [1, 3]


def test_matrices_keep_their_sense(ax):
    image = plots.information_matrix(Q, ax=ax).images[0]
    np.testing.assert_array_equal(image.get_array(), Q)
    y = np.array([1, 0, 1, 0])
    image = plots.kernel_matrix(y == y[:, None], y, ax=ax).images[1]
    np.testing.assert_array_equal(image.get_array(), np.kron(np.eye(2), np.ones((2, 2))))


def test_graphs_colour_only_the_edges_within_the_chosen(ax):
    outside, inside, _ = plots.qubo_graph(Q, chosen=[1, 2], ax=ax).collections
    assert len(outside.get_paths()) == len(inside.get_paths()) == 1
    assert inside.get_linewidths()[0] == 4 * outside.get_linewidths()[0]


@pytest.mark.parametrize(
    ("edges", "nodes"), [([(1, 2), (2, 3), (3, 1)], ["1", "2", "3"]), ([(1, 2)], [])]
)
def test_network_draws_what_was_grown(ax, edges, nodes):
    assert texts(plots.signature_network(grow(edges, 3), ax=ax).texts) == nodes


def test_curve_runs_from_no_skill(ax, plant_result):
    verdict = plant_result.verdict
    scores = [verdict["baselines"]["no_skill"]["r2"], *(p["score"] for p in verdict["curve"])]
    assert plant_result.plot(ax).lines[0].get_ydata().tolist() == scores


def test_the_shaded_part_has_held_out_predictions_only(ax, plant_result):
    held_out = plant_result.record["exhibits"]["held_out"]
    times, predicted = plots.predictions(plant_result, ax=ax).lines[1].get_xydata().T
    shaded = times >= ax.patches[0].get_x()
    assert 0 < shaded.sum() < len(times)
    assert predicted[shaded].tolist() == held_out["predicted"]


def test_a_risk_is_not_drawn_as_if_it_were_a_time(ax, rng):
    x = rng.normal(size=200)
    days = rng.exponential(np.exp(-x))
    table = pl.DataFrame({"x": x, "days": days, "dead": rng.random(200) < 0.8})
    plots.predictions(tamis.select(table, "days", event="dead", k=1, method="kbest"), ax=ax)
    assert (ax.get_ylabel(), len(ax.lines)) == ("Predicted risk, held out", 1)


def test_gaps_and_rare_levels_get_bands(ax):
    codes = [*np.repeat(range(7), 2), 7, 8, None]
    places = spread(ax.xaxis, codes, "abcdefghi")
    assert texts(ax.get_xticklabels()) == [*"abcdefg", "other", "gap"]
    assert places.round()[-4:].tolist() == [6, 7, 7, 8]
    places = spread(ax.yaxis, [*range(10), None], None)
    assert places[:10].tolist() == list(range(10))
    assert places[10] > 10


@pytest.mark.parametrize(
    ("plot", "message"),
    [
        (lambda: plots.score_ranking([1, 2], ["a"]), "1 names for 2 columns"),
        (lambda: plots.score_ranking(["high"]), "list of numbers"),
        (lambda: plots.score_ranking([1], ["age"], chosen=["aeg"]), "Did you mean 'age'"),
        (lambda: plots.information_matrix(np.ones((2, 3))), "square"),
        (lambda: plots.kernel_matrix(np.eye(3), [0, 1]), "each of K's rows"),
        (lambda: plots.energy_landscape(np.eye(40), 2), "up to 22 items"),
        (lambda: plots.qubo_graph(np.eye(300)), "up to 200 nodes"),
        (lambda: plots.signature_network([1, 2]), "pairs of nodes"),
        (lambda: plots.score_curve([0.5]), "Selection"),
    ],
)
def test_bad_input_is_refused(plot, message):
    with pytest.raises(TamisError, match=message):
        plot()
