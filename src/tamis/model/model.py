"""The model that the verdict scores, the result keeps and `predict` runs."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any

import msgspec
import numpy as np

from tamis.arrays import Floats, Ints
from tamis.data.scan import parallel
from tamis.model.features import Features, Part
from tamis.model.inputs import Input, Levels, standardised
from tamis.model.learners import Fit, softmax
from tamis.model.metrics import likeliest
from tamis.model.terms import Term, columns_of

ROWS_AT_ONCE = 2**15  # Their inputs then stay in the processor's cache.
LEVELS = 1 - np.geomspace(1, 1e-3, 100)  # at which the errors' quantiles are kept
RAREST = 1e-3  # added to each probability before it is tempered, since trees can give exactly 0


@dataclass(frozen=True, eq=False)
class Model:
    """Terms, what was fitted for each, and coefficients or trees. It is plain data.

    Attributes:
        fit: The function of the inputs. A user's own estimator is any callable, and is not saved.
        covariates: Inputs that are taken out of the others before `fit` sees them.
        adjustment: Inputs × covariates: how much of each is taken out.
        shares: The share of each class in the training rows.
        sharpness: The power that calibrates the probabilities, found on held-out rows.
        priors: Each class's factor in them, if it is not its share.
        errors: The size of held-out errors at each of `LEVELS`.
    """

    inputs: tuple[Input, ...]
    fit: Fit | None
    covariates: tuple[Input, ...] = ()
    adjustment: Floats = field(default_factory=lambda: np.zeros(0))
    shares: tuple[float, ...] = ()
    sharpness: float = 1.0
    priors: tuple[float, ...] = ()
    errors: tuple[float, ...] = ()

    @cached_property
    def terms(self) -> list[Term]:
        return list(dict.fromkeys(one.term for one in (*self.inputs, *self.covariates)))

    @property
    def columns(self) -> list[str]:
        """The columns that it reads."""
        return columns_of(self.terms)

    @property
    def reach(self) -> int:
        """How many steps of the past a prediction needs."""
        return max((term.reach for term in self.terms), default=0)

    @cached_property
    def readers(self) -> dict[str, list[int]]:
        """For each column, the places of the inputs that depend on it."""
        readers: dict[str, list[int]] = {}
        for place, one in enumerate(self.inputs):
            for column in columns_of([one.term]):
                readers.setdefault(column, []).append(place)
        return readers

    def design(self, features: Features, rows: Ints | slice = slice(None)) -> Floats:
        """What `fit` reads, as inputs × rows. There must be at least one input."""
        return self.inputs_from({t: features(t)[rows] for t in self.terms}, features.levels)

    def inputs_from(self, vectors: Mapping[Term, Floats], levels: Levels) -> Floats:
        """The same from the values of the terms."""
        inputs = standardised(self.inputs, vectors, levels)
        if self.covariates:
            inputs -= self.adjustment @ standardised(self.covariates, vectors, levels)
        return inputs

    @cached_property
    def slopes(self) -> Floats | None:
        """The inputs and then the covariates × outputs, per standard unit. Trees have none."""
        if not isinstance(self.fit, Fit) or self.fit.forest:
            return None
        own = self.fit.slopes
        return np.vstack([own, -self.adjustment.T @ own]) if self.covariates else own

    def outputs(self, features: Features, n_rows: int) -> Floats:
        """Rows × 1, or rows × classes as if all were equally common. NaN without the past."""
        assert self.fit
        if not (self.inputs and n_rows):
            return np.tile(self.fit(np.zeros((len(self.inputs), 1))), (n_rows, 1))
        outputs = np.empty((n_rows, max(len(self.shares), 1)))

        def fill(rows: slice, part: Part) -> None:
            assert self.fit
            vectors = {term: part(term)[part.lead :] for term in self.terms}
            if self.slopes is None or self.shares:
                outputs[rows] = self.fit(self.inputs_from(vectors, features.levels))
                return
            outputs[rows] = self.fit.intercepts  # A weighted sum needs no table of its inputs.
            for one, slope in zip(self.inputs + self.covariates, self.slopes[:, 0], strict=True):
                values = one.value(vectors[one.term], features.levels.get(one.term.column, ()))
                values -= one.centre
                outputs[rows, 0] += np.multiply(values, slope / one.scale, out=values)

        sums = [t for t in self.terms if any(factor.origin is not None for factor in t.factors)]
        parts = spans(n_rows, n_rows if sums else max(ROWS_AT_ONCE, 4 * self.reach))
        jobs = zip(parts, features.in_parts(self.terms, parts), strict=True)
        parallel(lambda job: fill(*job), jobs, most=None if isinstance(self.fit, Fit) else 1)
        for term in sums:
            outputs[np.isnan(features(term))] = np.nan  # A sum cannot be guessed.
        if features.timeline and self.reach:
            outputs[~features.timeline.has_past(self.reach)] = np.nan
        return outputs

    def classes(self, outputs: Floats) -> Ints:
        """Each row's class, with rare ones weighing as much as common ones, which win a tie."""
        return likeliest(outputs, np.array(self.shares))

    def probabilities(self, outputs: Floats) -> Floats:
        """The probability of each class, among rows like the training rows."""
        with np.errstate(divide="ignore"):
            odds = self.sharpness * np.log(outputs + RAREST / len(self.shares))
            return softmax(odds + np.log(self.priors or self.shares))

    def margin(self, level: float) -> float:
        """The half-width of an interval that holds this share of new rows."""
        return float(np.interp(level, LEVELS, self.errors))

    def to_plain(self) -> dict[str, Any]:
        """As dictionaries and lists. A user's estimator stays the object that it is."""
        own = {one.name: getattr(self, one.name) for one in fields(self)}
        users = {} if isinstance(self.fit, Fit) else {"fit": own.pop("fit")}
        return msgspec.json.decode(msgspec.json.encode(own, enc_hook=np.ndarray.tolist)) | users

    @classmethod
    def from_plain(cls, plain: dict[str, Any]) -> "Model":
        """The reverse. What is not a whole model raises `ValueError`."""
        users = plain["fit"] if callable(plain.get("fit")) else None
        model = msgspec.convert(plain | {"fit": None} if users else plain, cls, dec_hook=_array)
        model._check()
        vars(model)["fit"] = users or model.fit
        return model

    def _check(self) -> None:
        fit, n_inputs, n_outputs = self.fit, len(self.inputs), max(len(self.shares), 1)
        if fit:
            vars(fit)["slopes"] = fit.slopes.reshape(n_inputs, n_outputs)
        if self.covariates and self.adjustment.shape != (n_inputs, len(self.covariates)):
            raise ValueError("the adjustment does not fit the inputs")
        if len(self.errors) not in (0, len(LEVELS)) or any(not x.scale for x in self.inputs):
            raise ValueError("a scale is missing")
        if fit and (fit.intercepts.shape != (n_outputs,) or len(self.priors) not in (0, n_outputs)):
            raise ValueError("the intercepts do not fit the outputs")
        if forest := fit and fit.forest:
            assert fit
            wide = n_inputs + (fit.link != "shares")
            if forest.n_outputs != (n_outputs if n_outputs > 2 else 1) or not forest.suits(wide):
                raise ValueError("the trees do not fit the inputs")


def spans(n_rows: int, length: int = ROWS_AT_ONCE) -> list[slice]:
    return [slice(start, start + length) for start in range(0, n_rows, length)]


def _array(kind: Any, values: Any) -> Any:
    array = np.array(values, np.int64 if kind == Ints else np.float64)
    if not np.isfinite(array).all():
        raise ValueError("a number is missing")
    return array
