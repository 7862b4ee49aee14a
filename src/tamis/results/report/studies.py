"""The charts of particular kinds of study: survival curves, spectra and the volcano."""

import numpy as np

from tamis.results.exhibits import RiskGroup, Spectra, Volcano
from tamis.results.record import Band
from tamis.results.report.charts import Spec, chart, dots, line
from tamis.results.traces import rounded

COLOURS = ("accent", "grey", "warm", "violet")
MARKS = 24  # names along a spectrum, of which as many are shown as fit
MOST_RULES = 29  # picks that get a line each. More would hide the spectrum.


def survival(groups: list[RiskGroup], target: str) -> Spec:
    curves = (
        line(group["name"], **group["survival"], colour=colour, style="steps", width=2)
        for group, colour in zip(groups, COLOURS, strict=False)
    )
    share = {"label": "Share without an event", "ends": [0, 1.02]}
    return chart({"label": target}, share, *curves, height=300)


def spectra(means: Spectra, bands: list[Band], chosen: list[str]) -> Spec:
    """Mean spectra by column number, with the bands shaded and a line at each pick."""
    names, places = means["names"], list(range(len(means["names"])))
    place = dict(zip(names, places, strict=True))
    lines = (
        line(group, places, values, colour, names=names)
        for (group, values), colour in zip(means["means"].items(), COLOURS, strict=False)
    )
    marks = [(column, names[column]) for column in places[:: -(-len(names) // MARKS)]]
    ruled = chosen if len(chosen) <= MOST_RULES else []
    return chart(
        {"name": "Column", "marks": marks, "named": True},
        {},
        *lines,
        height=300,
        trace=True,
        bands=[(place[b["first"]] - 0.5, place[b["last"]] + 0.5, "blush") for b in bands],
        rules=[("x", place[name], "warm") for name in ruled if name in place],
    )


def volcano(tests: Volcano, chosen: list[str]) -> Spec:
    heights = -np.log10(np.maximum(np.array(tests["p_value"], np.float64), 1e-300))
    effects, names = np.array(tests["effect"], np.float64), np.array(tests["names"], object)
    listed = np.isin(names, chosen)
    kinds = [
        ("Not listed", ~listed, "grey"),
        ("Up", listed & (effects >= 0), "warm"),
        ("Down", listed & (effects < 0), "accent"),
    ]
    series = (
        dots(label, effects[some].tolist(), rounded(heights[some]), colour, names=list(names[some]))
        for label, some, colour in kinds
        if some.any()
    )
    across = {"label": tests["measure"], "name": "Effect"}
    return chart(across, {"label": "−log₁₀ p"}, *series, height=360, rules=[("x", 0)])
