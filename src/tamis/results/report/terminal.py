"""Results on a terminal."""

import io
from collections.abc import Callable, Iterator

from rich.console import Console, Group, RenderableType

from tamis.errors import counted
from tamis.results.check import CheckRecord
from tamis.results.contrast import ContrastRecord
from tamis.results.graph import GraphRecord
from tamis.results.record import (
    ComparisonRecord,
    Reference,
    SelectionRecord,
    SelectionsRecord,
    features_of,
)
from tamis.results.report import checks, comparisons, contrasts, graphs, summary
from tamis.results.report.picks import Pick, filled
from tamis.results.report.scores import baseline_rows, how_scored, score_rows
from tamis.results.report.tables import Listing, add_row, new_table, remark
from tamis.results.report.text import plain
from tamis.results.report.wording import (
    METRIC_NAMES,
    amount,
    few,
    in_prose,
    number,
    score,
    set_aside,
)
from tamis.results.result import AnyRecord

LONGEST_FORMULA = 600  # characters. The page and the record have any longer one.
MOST_LOOPS = 10  # The page and the record have all.


def layout(record: AnyRecord) -> Group:
    """The answer, without its notes. Cautions come right after its first line."""
    first, *rest = _parts(record)
    return Group(
        first, *(remark("Caution:", line, "yellow") for line in summary.cautions(record)), *rest
    )


def notes(record: AnyRecord) -> Group:
    """What was done to the data, and what the method has to say. Cautions are in `layout`."""
    lines = summary.other_notes(record)
    if record["kind"] == "selection" or record["kind"] == "graph" or record["kind"] == "contrast":
        lines += set_aside(record["excluded"])
    return Group(*(remark("Note:", line, "dim") for line in lines))


def as_text(record: AnyRecord) -> str:
    text = io.StringIO()
    Console(file=text, width=100, color_system=None, force_jupyter=False).print(
        layout(record), notes(record)
    )
    return "\n".join(line.rstrip() for line in text.getvalue().splitlines())


def _parts(record: AnyRecord) -> Iterator[RenderableType]:
    match record["kind"]:
        case "selection":
            return _selection(record)
        case "selections":
            return _selections(record)
        case "comparison":
            return _comparison(record)
        case "graph":
            return _graph(record)
        case "contrast":
            return _contrast(record)
        case "check":
            return _check(record)


def _selection(record: SelectionRecord) -> Iterator[RenderableType]:
    verdict = record["verdict"]
    yield plain(summary.headline(record), "bold")
    if record["features"]:
        yield plain("".join(summary.answer(record)))
        yield from _picks(record)
        if 0 < len(formula := record.get("formula") or "") <= LONGEST_FORMULA:
            yield remark("Formula:", "; ".join(formula.split("\n")), "")
    if record["bands"]:
        yield plain(summary.bands(record))
    if record["suggestive"]:
        yield plain("Only suggestive, since chance could give as much:")
        yield Listing(("Candidate", "Delay", "p"), summary.suggestive(record), ["p"])
    metrics = list(verdict["held_out"])
    titles = ["Held out", *(METRIC_NAMES[name] for name in metrics)]
    table = new_table(titles, numbers=range(1, len(titles)))
    for label, scores, ours in score_rows(record):
        add_row(table, [label, *(score(name, scores.get(name)) for name in metrics)], "bold" * ours)
        if scores is verdict["held_out"] and record["features"]:
            for words, more in (
                ("± between folds", verdict["spread"]),
                ("in sample", verdict["in_sample"]),
            ):
                add_row(
                    table, [f"  {words}", *(score(name, more[name]) for name in metrics)], "dim"
                )
    yield table
    yield plain(how_scored(record))
    if usual := features_of(verdict["baselines"]["correlation"]):
        yield plain(f"The usual ranking gives {few(usual, 8)}.")
    for other in record["without"]:
        picks = few(other["features"], 12) or "none"
        yield plain(f"Without {few(other['columns'])}, the picks are: {picks}.")
    if record["reference"]:
        yield from _reference(record["reference"])


def _picks(record: SelectionRecord) -> Iterator[RenderableType]:
    picks = Pick.all(record)
    has = filled(picks)
    unsteady = any(len(set(pick.facts["holds"] or ())) > 1 for pick in picks)
    cells: dict[str, Callable[[Pick], str]] = {
        "Column": lambda pick: pick.name + (f" ({pick.mark})" if pick.mark else ""),
        "Description": lambda pick: pick.facts["description"] or "",
        "Effect": lambda pick: pick.difference,
        "q": lambda pick: pick.q,
        "Gain": lambda pick: pick.gain,
        "For": lambda pick: pick.gain_of,
        "Delay": lambda pick: pick.delay,
        "Time const.": lambda pick: pick.time_constant,
        "Role": lambda pick: pick.role,
        "Importance": lambda pick: pick.importance,
        "Loss without": lambda pick: pick.loss,
        "Folds": lambda pick: f"{pick.facts['frequency']:.0%}",
        "Periods": lambda pick: pick.holds * unsteady,
        "Substitutes": lambda pick: few(pick.facts["stand_ins"], 1),
    }
    rows = [[place, *(cell(one) for cell in cells.values())] for place, one in enumerate(picks, 1)]
    figures = ("", "Effect", "q", "Gain", "Importance", "Loss without", "Folds")
    spare = ("Periods", "Substitutes", "Loss without", "Folds", "Description")
    yield Listing(["", *cells], rows, figures, spare=spare)
    yield plain(
        " ".join(f"{term}: {words}." for field, term, words in _key(record, picks) if field in has),
        "dim",
    )


def _key(record: SelectionRecord, picks: list[Pick]) -> Iterator[tuple[str, str, str]]:
    if volcano := record["exhibits"].get("volcano"):
        yield "q", "Effect", volcano["measure"]
    outcomes = {pick.outcome for pick in picks if pick.gain}
    outcome = outcomes.pop() if len(outcomes) == 1 else "the chance of that class"
    yield "gain", "Gain", f"the change in {outcome} for one unit more"
    yield "importance", "Importance", "its share in moving the prediction"
    yield "loss", "Loss without", f"in held-out {in_prose(record['verdict']['shown'])}"


def _reference(reference: Reference) -> Iterator[RenderableType]:
    outcome = (
        f"Beside your list, the picks are {reference['outcome']}. " if reference["outcome"] else ""
    )
    yield plain(
        f"{outcome}Your list shares {counted(reference['overlap'], 'column')} with the picks, "
        f"and {reference['correlation_overlap']} with the usual ranking."
    )
    table = new_table(["Your column", "Rank alone", "Outcome"], numbers=[1])
    for column in reference["columns"]:
        add_row(table, column.values())
    yield table


def _selections(record: SelectionsRecord) -> Iterator[RenderableType]:
    yield plain(summary.title(record), "bold")
    rows = []
    for one in record["selections"]:
        line = summary.overview(one)
        ours, usual, own = (
            score(line.metric, s) for s in (line.score, line.usual, line.with_marked)
        )
        marked = f"{own} with {few(line.marked, 1)}" if line.marked else ""
        scores = [METRIC_NAMES[line.metric], ours, usual, line.cautions or ""]
        rows.append([one["target"], *scores, few(line.picks, 6) or "nothing", marked])
    figures = ("Held out", "Usual ranking", "Cautions")
    titles = ("Target", "Metric", *figures, "Picks", "With leaks and twins")
    yield Listing(titles, rows, figures, most=len(rows))
    for failure in record["failures"]:
        yield remark("Failed:", f"{failure['target']}: {failure['error']}", "red")


def _comparison(record: ComparisonRecord) -> Iterator[RenderableType]:
    shown, best = record["shown"], record["methods"][0]
    yield plain(summary.headline(record), "bold")
    yield plain(comparisons.ranking(record))
    figures = [METRIC_NAMES[shown], "±", "Size", "Stability", "Overlap", "Seconds"]
    rows = [
        [
            *(entry["method"], score(shown, entry["score"]), score(shown, entry["spread"])),
            *(str(entry["size"]), number(entry["stability"]), str(entry["overlap"])),
            *(
                number(entry["seconds"]),
                few(entry["features"], 2),
                comparisons.leaked(entry, shown),
            ),
        ]
        for entry in record["methods"]
    ]
    for label, scores, _ in baseline_rows(record["baselines"], record["task"]):
        rows.append([label, score(shown, scores[shown]), *[""] * (len(figures) + 1)])
    yield Listing(["Method", *figures, "Picks", "With leaks"], rows, figures, spare=["Seconds"])
    yield plain(
        f"Held out in {record['folds']}, the same for all. Overlap is with {best['method']}; "
        "seconds are for one fit."
    )


def _graph(record: GraphRecord) -> Iterator[RenderableType]:
    yield plain(graphs.headline(record), "bold")
    yield plain(graphs.summary(record))
    if (focus := record["focus"]) and not focus["paths"]:
        yield plain(f"No path leads into {focus['tag']}.")
    elif focus:
        yield Listing(graphs.PATH_TITLES, graphs.path_rows(focus), ("Delay", "Strength"))
    elif record["links"]:
        yield Listing(graphs.LINK_TITLES, graphs.link_rows(record), ("Delay", "Gain", "Strength"))
        yield plain(graphs.KEY, "dim")
    yield from (remark("Loop:", loop, "") for loop in graphs.loop_lines(record, 8)[:MOST_LOOPS])


def _contrast(record: ContrastRecord) -> Iterator[RenderableType]:
    yield plain(contrasts.headline(record), "bold")
    yield plain(contrasts.periods(record))
    if tags := record["features"] or record["near_misses"]:
        if not record["features"]:
            yield plain("These came closest:")
        yield Listing(contrasts.TITLES, contrasts.rows(tags), contrasts.TITLES[3:])
        yield plain(contrasts.KEY, "dim")
    if split := record["split"]:
        yield plain(contrasts.split_sentence(split))
        shares = [[one["name"], amount(one["contribution"], "+")] for one in split["drivers"]]
        yield Listing(("Driver", "Contribution"), shares, ["Contribution"])


def _check(record: CheckRecord) -> Iterator[RenderableType]:
    yield plain(checks.headline(record), "bold")
    yield plain(checks.summary(record))
    if record["inputs"]:
        yield Listing(checks.INPUT_TITLES, checks.input_rows(record), ["Flagged", "Cost"])
        yield plain(checks.KEY, "dim")
    if record["periods"]:
        titles = checks.period_titles(record)
        yield Listing(titles, checks.period_rows(record), titles[2:])
