import copy
import json
import re
import subprocess
import sys
from html.parser import HTMLParser

import numpy as np
import polars as pl
import pytest

import tamis
from tamis.datasets.genes import make_gene_pairs
from tamis.results.report import scores
from tamis.results.report.figures import Figures
from tamis.results.report.page import render, render_inline


class Page(HTMLParser):
    """A page's visible text, its tags, and its charts."""

    def __init__(self, source):
        super().__init__()
        self.source, self.tags, self._pieces = source, [], []
        self.feed(source)
        self.text = " ".join("".join(self._pieces).split())

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        if self.cdata_elem not in ("script", "style"):
            self._pieces.append(data)

    def all(self, tag):
        return [attributes for name, attributes in self.tags if name == tag]

    def data(self, name):
        return json.loads(re.search(f'id="{name}">(.*?)</script>', self.source, re.S)[1])

    def charts(self):
        """Each chart's description with its arrays in place, by what its element is called."""
        stored, found = self.data("charts"), {}
        for box in (box for box in self.all("div") if "data-chart" in box):
            chart = found[box["aria-label"]] = stored["charts"][int(box["data-chart"])]
            for series in chart["series"]:
                series.update({key: stored["arrays"][series[key]] for key in ("x", "y")})
        return found


def test_it_opens_with_the_answer_and_has_every_part(plant_result):
    record, page = plant_result.record, Page(render(plant_result.record))
    opening, own = page.text[: page.text.index("Look up")], plant_result.verdict["held_out"]
    assert all(name in opening for name in plant_result.features)
    assert f"typically off by {own['mae']:.3g} (R² {own['r2']:.3f})" in opening
    assert "better than your list" in opening
    assert all(row.label in page.text for row in scores.score_rows(record))
    for part in ["Delay", "Periods", "by period", "largest misses", "Overlap", "Every column"]:
        assert part in page.text
    assert record["recipe"]["command"] in page.text
    for name in plant_result.features:
        drawn = {f"{record['target']} against {name}", f"{name} and the target over time"}
        assert drawn <= set(page.charts())


def test_names_stay_text(awkward, awkward_result, recwarn):
    page = Page(render(awkward_result.record))
    assert all(name.replace("\x07", "\\x07") in page.text for name in awkward.columns)
    axes = (chart[axis] for chart in page.charts().values() for axis in "xy")
    marks = {name for axis in axes for _, name in axis.get("marks", [])}
    assert {"<i>", "$\\no$", "温度\\x01", "<u>yes"} <= marks
    assert sum("type" not in script for script in page.all("script")) == 1
    assert not page.all("i") + page.all("u") + page.all("img")
    assert not recwarn


def test_a_run_that_found_nothing_says_so_once(empty_result):
    text = Page(render(empty_result.record)).text
    assert "No column found that predicts y" in text
    assert "Caution" not in text
    assert "each pick" not in text


def test_a_giveaway_is_in_the_opening(rng):
    X = rng.normal(size=(200, 5))
    y = X[:, 0] + X[:, 1] + X[:, 2]
    X[:, 4] = y + 0.05 * X[:, 4]
    record = tamis.select(X, y, k=1, method="forward").record
    text = Page(render(record)).text
    opening = text[: text.index("Look up")]
    assert "Caution. 'x4' nearly gives" in opening
    assert "give the target away (x4), and on unseen rows" in opening
    fair, flattered = record["without"][0]["held_out"]["r2"], record["verdict"]["held_out"]["r2"]
    assert opening.index(f"{fair:.3f}") < opening.index(f"{flattered:.3f}")


def test_many_targets_get_an_overview_and_stay_light(awkward, plant_result):
    record = tamis.select(awkward, awkward.columns[:2], k=1, method="kbest").record
    page = Page(render(record | {"failures": [{"target": "<i>", "error": "<u>constant"}]}))
    assert "Columns chosen for 3 targets" in page.text
    assert "<i>: <u>constant" in page.text
    targets = {f"#{part['id']}" for part in page.all("details") if "id" in part}
    assert {link["href"] for link in page.all("a")} == targets | {"#overview"}
    assert len(render(record | {"selections": [plant_result.record] * 100})) < 4e6


def test_a_comparison_shows_every_method(awkward):
    result = tamis.compare(awkward, awkward.columns[-1], k=2, methods=["kbest", "forward"])
    page = Page(render(result.record))
    for entry in result.record["methods"]:
        assert re.search(rf"{entry['method']}(ties with \w+)? {entry['score']:.3f}", page.text)
        assert all(name in page.text for name in entry["features"])
    assert sum("type" not in script for script in page.all("script")) == 1


def test_a_signature_shows_its_network():
    X, y, _ = make_gene_pairs(80, 20, 1)
    result = tamis.select(X, y, k=2, method="dnetpro")
    pairs = Page(render(result.record)).data("pairs-data")["pairs"]
    assert set(result.features) <= {pair[end] for pair in pairs for end in ("source", "target")}


def test_eleven_thousand_long_tags_fit_in_three_megabytes(plant_result):
    record = copy.deepcopy(plant_result.record)
    names = [f"REFINERY.NORTH:{tag:05}FICA{tag % 999:03}.DACA.PV" for tag in range(11_000)]
    record["exhibits"]["columns"] = {
        "name": names,
        "rank": list(range(11_000)),
        "correlation": [-0.1234] * 11_000,
        "adjusted_p": [0.5] * 11_000,
        "status": [f"covered by {names[0]}"] * 11_000,
    }
    record["features"] = record["features"][:1] * 12
    record["exhibits"]["picks"] = record["exhibits"]["picks"][:1] * 12
    source = render(record)
    assert names[-1] in source
    assert len(source.encode()) < 3e6


def test_a_saved_file_gives_the_same_page_without_matplotlib(plant_result, tmp_path):
    plant_result.save(tmp_path / "saved.json")
    code = (
        "import json, sys, tamis; from tamis.results.report.page import render;"
        "from tamis.results.record import in_words;"
        "render(in_words(json.load(open('saved.json')))); assert 'numba' not in sys.modules;"
        "tamis.load('saved.json').report('again.html'); assert 'matplotlib' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
    assert (tmp_path / "again.html").read_text("utf-8") == render(plant_result.record)


def test_a_notebook_gets_the_page_in_a_sandbox(empty_result):
    ((tag, frame),) = Page(empty_result._repr_html_()).tags
    assert (tag, frame["sandbox"]) == ("iframe", "allow-scripts")
    assert frame["srcdoc"] == render(empty_result.record)
    assert empty_result._repr_html_() == render_inline(empty_result.record)


def test_a_damaged_record_is_refused(empty_result):
    with pytest.raises(tamis.TamisError, match="Cannot draw this result"):
        render(empty_result.record | {"verdict": {}})


@pytest.mark.parametrize(
    ("metric", "ours", "theirs", "outcome"),
    [
        ("r2", 0.9, 0.5, "better than"),
        ("r2", 0.999, 0.99, "better than"),
        ("r2", -0.5, 0.0, "worse than"),
        ("auc", 0.826, 0.83, "about the same as"),
        ("mae", 2.0, 1.0, "worse than"),
        ("mae", 1.0, 2.0, "better than"),
    ],
)
def test_the_opening_is_honest_about_baselines(metric, ours, theirs, outcome):
    sentence = scores.against_baselines(ours, {"reference": {metric: theirs}}, metric)
    assert sentence == f"That is {outcome} your list ({theirs:.3f})."


def test_the_table_of_classes_has_actual_ones_in_rows(awkward, awkward_result):
    counts = Figures(awkward_result.record).confusion()
    labels = awkward[awkward.columns[-1]].to_list()
    assert [sum(row) for row in counts] == list(map(labels.count, awkward_result.record["classes"]))

    held_out = {"actual": [0.0, 0, 0, 1], "predicted": [0, 1, 1, 1]}
    of_format_1 = {"classes": ["a", "b"], "exhibits": {"held_out": held_out, "picks": []}}
    assert Figures(of_format_1).confusion() == [[1, 2], [0, 1]]


def test_a_volcano_has_the_tests_that_made_the_list(rng):
    X, y = rng.normal(size=(60, 80)), np.arange(60) % 2
    X[:, :2] += np.outer(y, [2, -2])
    for method in ("auto", "kbest"):
        result = tamis.select(X, y, method=method, fdr=0.001)
        volcano = Page(render(result.record)).charts()["A volcano plot of effect against evidence"]
        rest, up, down = volcano["series"]
        assert (len(rest["x"]), up["x"], down["x"]) == (
            78,
            [pytest.approx(2, abs=0.8)],
            [pytest.approx(-2, abs=0.8)],
        )
        assert max(rest["y"]) < min(up["y"] + down["y"])


def test_survival_curves_fall_faster_at_a_higher_risk(rng):
    risk, noise = rng.normal(size=(2, 240))
    days, dead = rng.exponential(np.exp(-1.5 * risk)), rng.random(240) < 0.8
    table = pl.DataFrame({"risk": risk, "noise": noise, "days": days, "dead": dead})
    page = Page(render(tamis.select(table, "days", event="dead", k=1, method="kbest").record))
    curves = page.charts()["Survival curves by risk group"]["series"]
    low, middle, high = (np.interp(0.5, curve["x"], curve["y"]) for curve in curves)
    assert low > middle > high
    assert "risk: each unit more multiplies the hazard by" in page.text


def test_a_spectrum_shows_its_bands(rng):
    waves = np.arange(120)
    peaks = np.exp(-(((waves - np.array([[20], [60], [95]])) / 25) ** 2))
    amounts = rng.random((80, 3))
    spectra = amounts @ peaks + 0.002 * rng.normal(size=(80, 120))
    table = pl.DataFrame(spectra, [str(900 + 2 * wave) for wave in waves])
    result = tamis.select(table[:, ::-1].with_columns(y=amounts[:, 1]), "y", k=2)
    drawn = Page(render(result.record)).charts()["Mean spectra, with the chosen bands"]
    assert len(drawn["bands"]) == len(result.record["bands"]) > 0
    for name in result.features:
        assert any(first < table.columns.index(name) < last for first, last, _ in drawn["bands"])
    low, _, high = (series["y"][60] for series in drawn["series"])
    assert high - low > 0.5


def test_series_lie_side_by_side_under_their_names(chain):
    panel = pl.concat([chain.with_columns(line=pl.lit(name)) for name in ("north", "south")])
    record = tamis.select(panel.drop("d"), "c", groups="line", max_lag="4min").record
    page = Page(render(record))
    axis = page.charts()["The actual and the predicted target over time"]["x"]
    assert axis["marks"] == [[0, "north"], [600, "south"]]
    assert {period["series"] for period in record["exhibits"]["periods"]} == {"north", "south"}
    assert "north, 2024-01-01" in page.text
