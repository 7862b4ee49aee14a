"""`tamis.compare`."""

import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from tamis._engine.blas import serial_blas
from tamis.api.choosing import try_method
from tamis.api.features import MOST_DETAILED, names_of, shown_metric
from tamis.api.recipe import recipe
from tamis.api.scorecard import Baselines
from tamis.api.study import Case, Study
from tamis.api.variants import LEAK_ROUNDS, lacking
from tamis.data.scan import engine, using
from tamis.data.table.target import name_of
from tamis.errors import TamisError, unknown
from tamis.methods.registry import METHODS
from tamis.notes import note
from tamis.options.bundle import Options, as_name
from tamis.results.overviews import Comparison
from tamis.results.record import SCHEMA, ComparisonRecord, Contender, plain_data, remarks
from tamis.validation.certainty import find_substitutes, overlaps, recurrence
from tamis.validation.leaks import leaks
from tamis.validation.procedure import NOISE
from tamis.validation.trials import Trials
from tamis.validation.verdict import Verdict

MOST_PAIR_WORK = 2e11  # rows × columns²; beyond it the pair methods run only if they are named


def compare(
    data: Any, target: Any = "y", k: int | None = None, methods: Sequence[str] = (), **options: Any
) -> Comparison:
    """Run every suitable method on the same folds.

    The arguments are those of `select`. `methods` narrows the field, and an option of one method
    applies to that method alone. The best score is the best of several, so it is a little
    flattering; `select` with the default method is not.
    """
    return run_comparison(data, as_name(target), methods, Options.of(k=k, **options))


def run_comparison(data: Any, target: Any, methods: Sequence[str], options: Options) -> Comparison:
    """`compare`, with its options sorted already."""
    names = [methods] if isinstance(methods, str) else list(methods)
    for name in names:
        if name not in METHODS:
            raise unknown("method", name, METHODS)
    if options.selecting.method != "auto":
        raise TamisError("compare runs several methods. Name them with --methods, not --method.")
    with using(**vars(options.running)):
        study = Study(data, options)
        study.tags.check_drop_loop([name_of(target)])
        case = study.case(target)
        names = names or _suitable(case)
        entries = first = _entries(study, case, names)
        leaked: list[str] = []
        for _ in range(LEAK_ROUNDS):
            found = {name for entry in entries for name in entry.leaks}
            if not found or not (rest := lacking(case, [*leaked, *found])):
                break
            leaked, case = [*leaked, *sorted(found)], rest
            entries = _entries(study, case, names)
        for entry, before in zip(entries, first, strict=True):
            entry.record["leaks"] = before.leaks
            entry.record["with_leaks"] = before.record["score"] if before.leaks else None
        return Comparison(_record(study, case, entries, leaked))


class _Entry(NamedTuple):
    verdict: Verdict
    record: Contender
    leaks: list[str]


def _entries(study: Study, case: Case, names: list[str]) -> list[_Entry]:
    trials, entries = Trials(case.problem, case.test), []
    for done, name in enumerate(names, 1):
        entries.append(_entry(study, case, trials, name))
        engine().report("Methods", done, len(names))
    return entries


def _suitable(case: Case) -> list[str]:
    problem, unsuited = case.problem, set()
    if len(problem.rows) * problem.record.n_columns**2 > MOST_PAIR_WORK:
        unsuited |= {"miqubo", "dnetpro"}
    if problem.rows.timeline is not None:
        unsuited.add("forward")  # It is what auto runs.
    return [name for name in METHODS if name not in unsuited]


@serial_blas()
def _entry(study: Study, case: Case, trials: Trials, name: str) -> _Entry:
    verdict = try_method(study, case, name, trials, final=False)
    in_folds = verdict.procedure.method
    start = time.perf_counter()
    in_folds(replace(trials.taught))  # Now compiled, and on a copy that shares no work.
    seconds = time.perf_counter() - start
    taught, shown = trials.taught, shown_metric(verdict)
    substitutes = find_substitutes(
        taught, verdict.picks, overlaps(taught, verdict.picks[:MOST_DETAILED])
    )
    record: Contender = {
        "method": name,
        "score": verdict.held_out.scores[shown],
        "spread": verdict.held_out.spread[shown],
        "size": len(verdict.picks),
        "stability": recurrence(verdict, substitutes)[1],
        "overlap": 0,
        "seconds": seconds,
        "model": verdict.decision.learner.name,
        "features": names_of(taught, verdict.picks),
        "held_out": dict(verdict.held_out.scores),
        "tied": None,
        "leaks": [],
        "with_leaks": None,
    }
    return _Entry(verdict, record, taught.record.names[leaks(verdict)].tolist())


def _record(study: Study, case: Case, entries: list[_Entry], leaked: list[str]) -> ComparisonRecord:
    shown, target = shown_metric(entries[0].verdict), case.problem.target
    entries = sorted(
        entries, key=lambda entry: entry.verdict.procedure.loss(entry.verdict.held_out)
    )
    verdict, best, _ = entries[0]
    for other, record, _ in entries:
        record["overlap"] = len(set(record["features"]).intersection(best["features"]))
        shared = np.flatnonzero(np.isin(other.held_out.rows, verdict.held_out.rows))
        theirs = other.held_out.take(shared)
        record["tied"] = verdict.procedure.near(theirs, verdict.held_out.on_rows_of(theirs), NOISE)
    cautions = [note("verdict.compared_without", names=leaked)] * bool(leaked)
    comparison: ComparisonRecord = {
        "schema": SCHEMA,
        "kind": "comparison",
        "target": target.name,
        "task": target.task,
        "rows": len(case.problem.rows),
        "candidates": case.problem.record.n_columns,
        "shown": shown,
        "folds": verdict.trials.plan.words,
        "methods": [entry.record for entry in entries],
        "baselines": Baselines.of(verdict, case.columns(study.reference)).scores,
        "cautions": remarks(cautions),
        "notes": remarks([*cautions, *case.notes]),
        "recipe": recipe(study, [target.name], "compare"),
    }
    return plain_data(comparison)
