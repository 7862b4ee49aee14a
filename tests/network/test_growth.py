import itertools

import numpy as np
import polars as pl
import pytest

from tamis.errors import TamisError
from tamis.network import grow, signature, top_pairs

nx = pytest.importorskip("networkx")

SETTINGS = list(itertools.product([True, False], repeat=2))
TRIANGLE = [("a", "b"), ("b", "c"), ("c", "a")]


def candidates_after_each_edge(edges, pruning, merging):
    """The graph in view after each edge, with all the candidates that tie for the largest."""
    graph = nx.Graph()
    for a, b in edges:
        if a != b:
            graph.add_edge(a, b)
        view = nx.k_core(graph, 2) if pruning else graph.copy()
        parts = [set(view)] if merging or not view else list(nx.connected_components(view))
        yield view, [part for part in parts if len(part) == max(map(len, parts))]


@pytest.mark.parametrize(("pruning", "merging"), SETTINGS)
def test_growth_equals_adding_one_edge_at_a_time(rng, pruning, merging):
    for _ in range(40):
        n_nodes = rng.integers(2, 25)
        edges = rng.integers(0, n_nodes, (rng.integers(1, 40), 2)).tolist()
        history = list(candidates_after_each_edge(edges, pruning, merging))
        for size in range(1, n_nodes + 2):
            view, largest = next((h for h in history if len(h[1][0]) >= size), history[-1])
            core = grow(np.array(edges) if size % 2 else edges, size, pruning, merging)
            assert set(core.nodes) in largest
            assert len(core.nodes) == len(largest[0])
            expected = view.subgraph(core.nodes).edges
            assert sorted(sorted(edge[:2]) for edge in core.edges) == sorted(map(sorted, expected))


def test_loops_and_repeats_make_no_cycle():
    edges = [("x", "x"), ("x", "y"), ("y", "x"), ("x", "y"), *TRIANGLE]
    assert signature(edges, 1) == ["a", "b", "c"]
    assert signature(edges, 1, pruning=False) == ["x", "y"]


def test_running_out_warns_and_gives_the_last_candidate():
    with pytest.warns(UserWarning, match="ran out at 0 nodes of 2.*pruning"):
        assert signature([(1, 2), (2, 3)], 2) == []
    with pytest.warns(UserWarning, match="ran out at 2 nodes"):
        assert signature([(8, 9), (1, 2)], 3, pruning=False, merging=False) == [8, 9]
    with pytest.warns(UserWarning, match="ran out"):
        assert signature([], 1) == []


def test_any_hashable_label_survives():
    labels = ["007", 7, (1, 2), "nan", frozenset()]
    assert signature(itertools.pairwise([*labels, "007"]), 2) == labels


def test_text_is_numbered_alike_in_bulk(rng, monkeypatch):
    edges = rng.choice(["007", "7", "", "nan", "é", "a", "b"], (15, 2)).tolist()
    expected = grow(edges, 7)
    monkeypatch.setattr("tamis.network.edges.MANY", 0)
    assert grow(edges, 7) == expected


def test_scores_sort_either_way_from_any_container():
    pd = pytest.importorskip("pandas")
    rows = [(1, 2, 5.0), (3, 4, np.nan), (5, 6, 9.0), (7, 8, 5.0)]
    polars = pl.DataFrame(rows, schema=["a", "b", "w"], orient="row")
    forms = [(rows, 2), (np.array(rows), 2), (polars, "w"), (polars.to_arrow(), "w")]
    for edges, by in [*forms, (pd.DataFrame(rows), 2), (polars.to_pandas(), "w")]:
        assert signature(edges, 8, False) == [1, 2, 3, 4, 5, 6, 7, 8]
        assert signature(edges, 8, False, by=by) == [5, 6, 1, 2, 7, 8, 3, 4]
        assert signature(edges, 8, False, by=by, ascending=True) == [1, 2, 7, 8, 5, 6, 3, 4]


def test_top_pairs_feed_growth(rng):
    pairs = top_pairs(pl.DataFrame(rng.normal(size=(30, 12))), np.arange(30) % 2)
    assert signature(pairs, 6) == signature(list(pairs), 6)
    assert grow(pairs, 2, pruning=False).edges == [pairs[0]]


@pytest.mark.parametrize(
    ("edges", "options", "message"),
    [
        (TRIANGLE, {"min_size": 0}, "min_size is 0"),
        (TRIANGLE, {"by": 2}, "score in column 2"),
        (TRIANGLE, {"ascending": True}, "needs scores"),
        ([(1,), (2,)], {}, "two nodes"),
        ([(1, 2), (2, None)], {}, "Edge 2 lacks a node"),
        (np.array([[np.nan, 1]]), {}, "Edge 1 lacks a node"),
        ([(1, 2, "high")], {"by": 2}, "must be numbers"),
        (pl.DataFrame({"a": [1], "b": [2], "weight": [3]}), {"by": "wieght"}, "'weight'"),
        (pl.DataFrame({"a": [1]}), {}, "two nodes"),
    ],
)
def test_bad_input_is_explained(edges, options, message):
    with pytest.raises(TamisError, match=message):
        signature(edges, **{"min_size": 2, **options})


def test_graphml_is_read_back(tmp_path):
    edges = [("007", '<b>&"é', 2.5), ("007", "bell\a", np.nan)]
    grow(edges, 3, pruning=False, by=2).write_graphml(tmp_path / "core.graphml")
    graph = nx.read_graphml(tmp_path / "core.graphml")
    assert list(graph.edges(data="score")) == [edges[0], ("007", "bell\\x07", None)]
    assert graph.nodes["007"]["name"] == "007"
