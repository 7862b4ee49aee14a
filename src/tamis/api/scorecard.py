"""The verdict as a record."""

from dataclasses import dataclass

import numpy as np

from tamis.api.features import shown_metric
from tamis.data.scan import parallel
from tamis.model.metrics import METRICS, positive_class, predicted_classes
from tamis.results.record import Baseline, Positive, Scorecard
from tamis.validation.certainty import correlate, recurrence
from tamis.validation.correlations import Correlations
from tamis.validation.everything import all_columns
from tamis.validation.pooled import Pooled
from tamis.validation.procedure import SHORT, ladder
from tamis.validation.verdict import Verdict


@dataclass(frozen=True)
class Baselines:
    """What other lists and plain guesses make of the same held-out rows, and their scores."""

    outcomes: dict[str, Pooled]
    scores: dict[str, Baseline]

    @classmethod
    def of(
        cls, verdict: Verdict, reference: list[int], correlations: Correlations | None = None
    ) -> "Baselines":
        problem, chosen = verdict.trials.problem, {pick.column for pick in verdict.picks}
        some = len(chosen) < problem.record.n_columns
        usual, ranked = verdict.usual(correlations or correlate(verdict))
        everything = all_columns(verdict)
        outcomes = {
            "no_skill": verdict.first(0) if chosen else verdict.held_out,
            "correlation": usual,
        }
        if everything:
            outcomes["all_columns"] = everything
        if problem.rows.timeline is not None and problem.target.task != "survival":
            outcomes["last_value"] = verdict.last_value()
        if reference:
            outcomes["reference"] = verdict.listed(reference)
        scores: dict[str, Baseline] = {name: dict(one.scores) for name, one in outcomes.items()}
        if chosen and some:
            drawn = verdict.random()
            scores["random"] = {
                n: float(np.mean([d.scores[n] for d in drawn])) for n in usual.scores
            }
            outcomes["random"] = sorted(drawn, key=verdict.procedure.loss)[len(drawn) // 2]
        if everything and everything.n_distinct < verdict.held_out.n_distinct:
            scores["all_columns"]["rows"] = everything.n_distinct
        for name, columns in (("correlation", ranked), ("reference", reference)):
            if name in scores:
                scores[name]["features"] = problem.record.names[columns].tolist()
                scores[name]["overlap"] = len(chosen.intersection(columns))
        return cls(outcomes, scores)


def scorecard(
    verdict: Verdict, baselines: Baselines, substitutes: dict[int, list[int]]
) -> Scorecard:
    """Scores in sample and held out, beside the baselines."""
    trials, metric = verdict.trials, METRICS[shown_metric(verdict)]
    sizes = ladder(1, min(len(verdict.path.sets), max(SHORT, 2 * len(verdict.picks))))
    sizes = sorted({*sizes, len(verdict.picks)} - {0})
    curve = parallel(lambda size: verdict.first(size).score(metric), sizes)
    in_folds = {pick.column for one in verdict.decisions.values() for pick in one.picks}
    others = in_folds.difference(pick.column for pick in verdict.picks) if verdict.picks else ()
    return Scorecard(
        metric=verdict.procedure.metric.name,
        shown=metric.name,
        model=verdict.decision.learner.name,
        folds=trials.plan.words,
        scope=trials.plan.scope,
        in_sample=dict(verdict.in_sample.scores),
        held_out=dict(verdict.held_out.scores),
        spread=dict(verdict.held_out.spread),
        positive=_positive(verdict),
        baselines=baselines.scores,
        stability=recurrence(verdict, substitutes)[1],
        also_in_folds=sorted(trials.problem.record.names[list(others)]),
        curve=[{"k": size, "score": score} for size, score in zip(sizes, curve, strict=True)],
    )


def _positive(verdict: Verdict) -> Positive | None:
    target, outcome = verdict.trials.problem.target, verdict.held_out
    if len(target.classes) != 2:
        return None
    code = positive_class(target)
    real = outcome.truth.codes == code
    called = predicted_classes(outcome.truth, outcome.predictions) == code
    weights = np.ones(len(real)) if outcome.weights is None else outcome.weights
    found, sizes = weights[real & called].sum(), verdict.trials.problem.class_sizes
    return Positive(
        label=target.classes[code],
        share=sizes[code] / sizes.sum(),
        recall=found / weights[real].sum() if real.any() else None,
        precision=found / weights[called].sum() if called.any() else None,
    )
