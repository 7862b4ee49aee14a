"""One target's whole answer, as the record that a `Selection` holds."""

from typing import Any

from tamis._engine.blas import serial_blas
from tamis.api.cautions import cautions, ties
from tamis.api.choosing import try_case
from tamis.api.exhibits import exhibits
from tamis.api.fallbacks import as_deployed, fallbacks, watch_over
from tamis.api.features import MOST_DETAILED, describe_picks, effects_of
from tamis.api.recipe import recipe, source
from tamis.api.scorecard import Baselines, scorecard
from tamis.api.status import column_status, reference_list
from tamis.api.study import Study
from tamis.api.variants import variants
from tamis.methods.bands import bands
from tamis.methods.dynamics import dynamics
from tamis.model.formula import Formula
from tamis.results.record import SCHEMA, SelectionRecord, as_json, exclusions, plain_data, remarks
from tamis.validation.certainty import correlate, find_substitutes


@serial_blas()
def answer(study: Study, given: Any) -> SelectionRecord:
    """Choose columns for one target, fit and score their model, and say what there is to know."""
    case = study.case(given)
    verdict = try_case(study, case)
    taught, picks, reference = verdict.trials.taught, verdict.picks, case.columns(study.reference)
    correlations = correlate(verdict, picks[:MOST_DETAILED])
    substitutes = find_substitutes(taught, picks, correlations.overlap)
    responses = dynamics(taught, picks)
    effects = effects_of(study, verdict)
    watch, watched = watch_over(study, verdict, effects.features, substitutes)
    as_deployed(study, verdict, watch, watched)
    others = variants(study, case, verdict, substitutes, responses)
    baselines = Baselines.of(verdict, reference, correlations)
    features = describe_picks(study, verdict, effects, substitutes, responses, others.marks)
    costs = fallbacks(verdict, watch, watched)
    for feature in features:
        feature["fallback"] = costs.get(feature["name"])
    card = scorecard(verdict, baselines, substitutes)
    columns = column_status(case, verdict, correlations, substitutes, reference)
    warnings = list(cautions(case, verdict, baselines.outcomes, others.leaks))
    formula, target = Formula.of(verdict.model), taught.target
    notes = [*warnings, *case.notes, *verdict.path.notes, *ties(verdict, correlations.overlap)]
    record: SelectionRecord = {
        "schema": SCHEMA,
        "kind": "selection",
        "target": target.name,
        "task": target.task,
        "classes": list(target.classes),
        "method": study.options.selecting.method,
        "rows": len(case.problem.rows),
        "columns": study.table.n_columns - isinstance(given, str),
        "candidates": taught.record.n_columns,
        "features": features,
        "suggestive": verdict.path.details.get("candidates", []),
        "bands": [
            {"first": band["first"], "last": band["last"], "columns": band["columns"]}
            for band in bands(taught, [pick.column for pick in picks])
        ],
        "formula": formula.text(target.name, target.task, target.classes) if formula else None,
        "verdict": card,
        "without": others.answers,
        "reference": reference_list(study, verdict, baselines, columns),
        "excluded": exclusions(case.excluded),
        "cautions": remarks(warnings),
        "notes": remarks(notes),
        "recipe": recipe(study, [target.name], layout=case.layout(())),
        "source": source(study, case, verdict, given, watch.profiles),
        "watch": as_json(watch),
        "exhibits": exhibits(study, verdict, effects, correlations.overlap, columns),
        "model": None,  # It is plain already, and trees are too large to walk for nothing.
    }
    return plain_data(record) | {"model": verdict.model.to_plain()}
