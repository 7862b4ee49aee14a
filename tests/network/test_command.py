import json

import polars as pl
import pytest

from tamis.cli import run

ROADS = "from,to,traffic\n007,7,1\n7,NA,3\nNA,007,2\n1.0,1,9\n"


@pytest.fixture
def network(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def call(text, options):
        (tmp_path / "edges.csv").write_text(text)
        return run(["network", "edges.csv", *options.split()]), *capsys.readouterr()

    return call


@pytest.mark.parametrize(
    ("text", "options", "nodes"),
    [
        (ROADS, "--min-size 2", "007 7 NA"),
        (ROADS, "--min-size 3 --no-pruning --by traffic", "1.0 1 7 NA"),
        (ROADS, "--min-size 3 --no-pruning --no-merging --by 3", "7 NA 007"),
        (ROADS, "--min-size 2 --no-pruning --by traffic --ascending", "007 7"),
        ("a,b\nb,c\nc,a\n", "--min-size 3", "a b c"),
        ("a,b,w\nb,c,1\nc,a,2\n", "--min-size 2 --no-pruning", "b c"),
        ("x,y\nb,c\nc,a\n", "--min-size 2 --no-pruning --header 0", "x y"),
        ("1 2\n2 3\n3 1\n", "--min-size 3", "1 2 3"),
        ("s,t\n[red]a,b\x1b[2J\n", "--min-size 2 --no-pruning", "[red]a b\\x1b[2J"),
    ],
)
def test_nodes_are_printed_as_written(network, text, options, nodes):
    assert network(text, options)[:2] == (0, "\n".join(nodes.split()) + "\n")


def test_json_and_graphml_agree_when_edges_run_out(network):
    nx = pytest.importorskip("networkx")
    status, out, err = network(ROADS, "--min-size 5 --by traffic --json --graphml core.graphml")
    answer, graph = json.loads(out), nx.read_graphml("core.graphml")
    assert (status, answer["complete"]) == (0, False)
    assert answer["nodes"] == list(graph) == ["7", "NA", "007"]
    assert answer["edges"][0] == {"source": "7", "target": "NA", "score": 3}
    assert "ran out at 3 nodes" in err


def test_parquet_is_read(tmp_path, capsys):
    pl.DataFrame({"a": [1, 2, 3], "b": [2, 3, 1]}).write_parquet(tmp_path / "edges.parquet")
    assert run(["network", str(tmp_path / "edges.parquet"), "--min-size", "3"]) == 0
    assert capsys.readouterr().out.split() == ["1", "2", "3"]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (ROADS, "--min-size 2 --graphml edges.csv", "is an input"),
        (ROADS, "--min-size 2 --by trafic", "'traffic'"),
        (ROADS, "--min-size 2 --ascending", "--by"),
        (ROADS, "--min-size 0", "min_size is 0"),
        ("s,t,w\n1,2,x\n2,3,y\n", "--min-size 2 --by w", "no numbers"),
        ("s,t\n1,2\n3,\n", "--min-size 2", "Edge 2 lacks a node"),
        ("s\n1\n2\n", "--min-size 2", "one column"),
    ],
)
def test_bad_input_is_explained(network, text, options, message):
    status, out, err = network(text, options)
    assert (status, out) == (2, "")
    assert message in err
