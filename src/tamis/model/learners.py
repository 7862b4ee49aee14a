"""The kinds of model that are fitted to inputs. Rare classes weigh as much as common ones."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from tamis.arrays import Floats
from tamis.data.table import Target
from tamis.errors import TamisError
from tamis.model.forest import Forest
from tamis.model.linear import cox, discriminant, expected_events, ridge, whitened_ridge

Predictor: TypeAlias = Callable[[Floats], Floats]


@dataclass(frozen=True, eq=False)
class Fit:
    """Coefficients, and perhaps trees whose outputs are added.

    Attributes:
        intercepts: One for each output.
        slopes: Inputs × outputs.
        link: `softmax` turns the outputs into probabilities; `shares` says that they are such.
        forest: It reads the inputs and then, for one output, the linear part in units of `spread`.
    """

    intercepts: Floats
    slopes: Floats
    link: Literal["identity", "softmax", "shares"] = "identity"
    forest: Forest | None = None
    spread: float = 1.0

    def __call__(self, inputs: Floats) -> Floats:
        """From inputs × rows: rows × 1 for a number or a risk, else rows × classes."""
        if self.forest and self.link == "shares":
            shares = np.clip(self.forest(inputs), 0, 1)
            return np.hstack([1 - shares, shares]) if shares.shape[1] == 1 else shares
        outputs = inputs.T @ self.slopes + self.intercepts
        if self.forest:
            return outputs + self.forest(self.extended(inputs))
        return softmax(outputs) if self.link == "softmax" else outputs

    def extended(self, inputs: Floats) -> Floats:
        return np.vstack([inputs, self.slopes.T @ inputs / self.spread])


class Learner(NamedTuple):
    """A kind of model, as a function from inputs × rows, the target and weights to a predictor."""

    name: str
    function: Callable[[Floats, Target, Floats], Predictor]

    def fit(self, inputs: Floats, target: Target, weights: Floats | None = None) -> Predictor:
        hopeless = not len(inputs) or not np.ptp(
            target.values if target.classes else target.outputs
        )
        return (_no_skill if hopeless else self.function)(inputs, target, balanced(target, weights))

    def predict(self, train: Floats, target: Target, test: Floats) -> Floats:
        return self.fit(train, target)(test)


def balanced(target: Target, weights: Floats | None = None) -> Floats:
    """Row weights with mean 1 that give each class the same total."""
    weights = np.ones(len(target.values)) if weights is None else weights
    if target.classes:
        weights = weights / np.bincount(target.codes, weights)[target.codes]
    return weights / weights.mean()


def softmax(odds: Floats) -> Floats:
    likelihoods = np.exp(odds - odds.max(axis=1, keepdims=True))
    return likelihoods / likelihoods.sum(axis=1, keepdims=True)


def _no_skill(inputs: Floats, target: Target, weights: Floats) -> Fit:
    if n_classes := len(target.classes):
        return Fit(np.zeros(n_classes), np.zeros((len(inputs), n_classes)), "softmax")
    return Fit(np.average(target.outputs, 0, weights), np.zeros((len(inputs), 1)))


def _linear(inputs: Floats, target: Target, weights: Floats) -> Fit:
    if target.classes:
        return Fit(*discriminant(inputs, target, weights), "softmax")
    return Fit(*(cox if target.task == "survival" else ridge)(inputs, target, weights))


def _whitened(inputs: Floats, target: Target, weights: Floats) -> Fit:
    return Fit(*whitened_ridge(inputs, target, weights))


def _trees(inputs: Floats, target: Target, weights: Floats) -> Fit:
    """A forest. For numbers it corrects a linear fit, since trees alone follow a slope poorly."""
    if target.classes:
        forest = Forest.grow(inputs, target, weights)
        return replace(_no_skill(inputs, target, weights), link="shares", forest=forest)
    linear = _linear(inputs, target, weights)
    fitted = linear(inputs)[:, 0]
    linear = replace(linear, spread=float(fitted.std()) or 1.0)
    rest = target.values - fitted
    if target.events is not None:  # one Newton step, with the curvature that rows have on average
        rest = (target.events - expected_events(target, fitted, weights)) / target.events.mean()
    forest = Forest.grow(linear.extended(inputs), Target(target.name, rest), weights)
    return replace(linear, forest=forest)


def _fit_users(estimator: Any, inputs: Floats, target: Target, weights: Floats) -> Predictor:
    from sklearn.base import clone, is_classifier
    from sklearn.utils.validation import has_fit_parameter

    model = clone(estimator)
    if is_classifier(model) != bool(target.classes) or target.task == "survival":
        raise TamisError(
            f"{type(model).__name__} does not suit {target.task} of {target.name!r}. "
            "Give another estimator, or set the task."
        )
    weigh = has_fit_parameter(model, "sample_weight") and not getattr(model, "class_weight", None)
    options = {"sample_weight": weights} if weigh and np.ptp(weights) else {}
    model.fit(inputs.T, target.codes if target.classes else target.values, **options)
    return partial(_ask_users, model, len(target.classes))


def _ask_users(model: Any, n_classes: int, inputs: Floats) -> Floats:
    if not n_classes:
        return model.predict(inputs.T).reshape(-1, 1)
    if not hasattr(model, "predict_proba"):
        return np.eye(n_classes)[model.predict(inputs.T)]
    probabilities = np.zeros((inputs.shape[1], n_classes))
    probabilities[:, model.classes_] = model.predict_proba(inputs.T)
    return probabilities


def users_learner(estimator: Any) -> Learner:
    """A scikit-learn estimator as a learner. It is cloned for each fit."""
    if isinstance(estimator, type) or not hasattr(estimator, "fit"):
        raise TamisError(
            f"estimator is {estimator!r}. Give 'linear', 'trees' or a model, such as Ridge()."
        )
    return Learner(type(estimator).__name__, partial(_fit_users, estimator))


NO_SKILL = Learner("none", _no_skill)
LINEAR = Learner("linear", _linear)
WHITENED = Learner("linear", _whitened)
TREES = Learner("trees", _trees)
