"""From a method's name and the user's options to the procedure that is run and judged."""

import importlib
from dataclasses import replace
from functools import partial
from typing import Any

from tamis.errors import TamisError, listing, unknown
from tamis.judging import LINEAR, TREES, Judge, choose_metric, users_judge
from tamis.methods.delays import kbest_in_time, with_delays
from tamis.methods.drivers import drivers
from tamis.methods.path import Method
from tamis.options.bundle import Options, given
from tamis.options.selecting import METHODS
from tamis.scores.weights import as_weights
from tamis.verdict.procedure import Procedure
from tamis.verdict.trials import Trials
from tamis.verdict.verdict import Verdict
from tamis.workflow.study import Case, Study

# Each method's module, and the options that it takes.
_METHODS = {
    "auto": ("auto", ["fdr"]),
    "kbest": ("kbest", ["fdr", "score", "power", "weights"]),
    "forward": ("forward", ["ridge"]),
    "mrmr": ("information", ["measure", "bins"]),
    "jmi": ("information", ["bins"]),
    "cmim": ("information", ["bins"]),
    "miqubo": ("miqubo", ["solver", "bins", "shortlist", "prove", "time_limit"]),
    "dnetpro": ("dnetpro", ["procedure"]),
    "alignment": ("alignment", ["kernel"]),
}
_KEYWORDS = {"solver": "sampler"}

# Folds need no proofs, no score of a method's own, and never the user's annealer.
_IN_FOLDS: dict[str, dict[str, Any]] = {"dnetpro": {"trial": False}, "miqubo": {"quick": True}}


def check_method(options: Options) -> None:
    """Refuse an unknown method, and any option that the method would ignore."""
    name = options.selecting.method
    if name not in METHODS:
        raise unknown("method", str(name), METHODS)
    for option, _ in given(options.selecting, options.tuning):
        takers = [method for method, (_, taken) in _METHODS.items() if option in taken]
        if takers and name not in takers:
            flag = "--" + option.replace("_", "-")
            raise TamisError(f"{flag} is for the method {listing(takers, 'or')}, not {name!r}.")
    if isinstance(solver := options.tuning.solver, str):
        with importlib.import_module("tamis.qubo").connect(solver):
            pass  # A wrong name, or a missing extra or token, shows now.
    if options.selecting.fdr is not None and options.selecting.k is not None:
        raise TamisError("--fdr and -k each settle how many columns are chosen. Give one of them.")


def methods_for(study: Study, case: Case, name: str, **more: Any) -> tuple[Method, Method]:
    """The method for the answer, and the same as it runs in folds."""
    problem, fill = case.problem, study.options.selecting.k is not None
    module, taken = _METHODS[name]
    options = given(study.options.selecting, study.options.tuning)
    settings = {_KEYWORDS.get(key, key): value for key, value in options if key in taken}
    if (weights := settings.get("weights")) is not None:
        settings["weights"] = as_weights(
            study.column(weights, "regression", "weight").values, study.table
        )
    function = getattr(importlib.import_module(f"tamis.methods.{module}"), name)
    final = partial(function, **settings, **more, **({"fill": fill} if name == "auto" else {}))
    rehearsal = partial(final, **_IN_FOLDS.get(name, {}))
    if problem.timeline is None:
        return final, rehearsal
    if name in ("auto", "forward") and not settings:
        near = tuple(case.columns(study.tags.unit_of(problem.target.name)))
        return (partial(drivers, fill=fill, near=near, otherwise=final),) * 2
    if name in ("auto", "kbest") and set(settings) <= {"fdr"}:
        return (partial(kbest_in_time, fill=fill, **settings),) * 2
    return with_delays(final, fill), with_delays(rehearsal, fill)


def judges_for(estimator: Any) -> tuple[Judge, ...]:
    own = {judge.name: judge for judge in (LINEAR, TREES)}
    if estimator is None:
        return tuple(own.values())
    if not isinstance(estimator, str):
        return (users_judge(estimator),)
    if estimator not in own:
        raise unknown("estimator", estimator, own)
    return (own[estimator],)


def try_method(study: Study, case: Case, name: str, trials: Trials, final: bool = True) -> Verdict:
    """Run a method on a case, and again in its folds. Unless `final`, spare the costly extras."""
    options = study.options.selecting
    method, rehearsal = methods_for(study, case, name)
    metric = choose_metric(case.problem.target.task, options.metric)
    procedure = Procedure(trials, rehearsal, options.k, metric, judges_for(options.estimator))
    if final and name == "miqubo" and options.k is None:
        # Only one set gets the proof and the sampler, so its size is settled first.
        verdict = Verdict.reach(procedure, rehearsal(trials.taught))
        if not verdict.picks:
            return verdict
        path = methods_for(study, case, name, size=len(verdict.picks))[0](trials.taught)
        decision = verdict.decision._replace(picks=path.at(len(verdict.picks)))
        return replace(verdict, path=path, decision=decision)
    return Verdict.reach(procedure, (method if final else rehearsal)(trials.taught))


def try_case(study: Study, case: Case, final: bool = True) -> Verdict:
    """The same for the user's method."""
    trials = Trials(case.problem, case.test)
    return try_method(study, case, study.options.selecting.method, trials, final)
