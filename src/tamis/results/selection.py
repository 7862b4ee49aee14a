"""The answer for one target."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any

import msgspec

from tamis.arrays import Array, Floats, concatenated
from tamis.errors import TamisError
from tamis.results.check import Check
from tamis.results.record import Scorecard, SelectionRecord
from tamis.results.result import Result

if TYPE_CHECKING:
    import polars as pl

    from tamis.model.model import Model
    from tamis.model.watch import Watch
    from tamis.results.new_data import NewData
    from tamis.results.predicting import Predictions


class Selection(Result[SelectionRecord]):
    """The chosen columns, their model and its verdict. `print` shows what the command does."""

    RECORD = SelectionRecord

    @property
    def features(self) -> list[str]:
        """The names of the chosen columns, most useful first."""
        return [feature["name"] for feature in self.stored["features"]]

    @property
    def verdict(self) -> Scorecard:
        """Scores in sample and held out, and those of the baselines."""
        return self.stored["verdict"]

    @property
    def formula(self) -> str | None:
        """The model in the user's units, rounded for reading. None unless it is linear."""
        return self.stored.get("formula")

    @property
    def model(self) -> "Model":
        """The model that the verdict scored."""
        if self._model is None:
            raise TamisError(
                "This result was saved in format 1, which holds no model. It must be fitted again "
                f"before it can predict: {self.stored['recipe']['command']} --save NEW.json"
            )
        if self._model.fit is None:
            raise TamisError(
                f"Your {self.verdict['model']} was not saved, since a saved file holds only data. "
                "Fit again with the estimator 'linear' or 'trees', or predict before saving."
            )
        return self._model

    def predict(self, data: Any, *, fallback: bool = True, **reading: Any) -> Array:
        """A number, a label or a risk for each row, in the order given.

        It is NaN where the past that the model needs is not in the data. In choosing a label,
        rare classes weigh as much as common ones, as they do in the verdict.

        Args:
            data: Whatever `select` takes. The target need not be in it.
            fallback: Whether to do without an input on the rows where it is missing, stuck or
                shifted. Turn it off for what-if data, which may look like a failed sensor.
            **reading: Reading options, in place of those that the selection was made with.

        Examples:
            >>> import numpy as np, tamis
            >>> X = np.random.default_rng(0).normal(size=(300, 10))
            >>> tamis.select(X, 5 + 2 * X[:, 7]).predict(np.ones((2, 10))).round(3)
            array([7., 7.])
        """
        return self.predicted(data, reading, lambda made: made.values(), fallback)

    def predict_proba(self, data: Any, *, fallback: bool = True, **reading: Any) -> Floats:
        """Rows × classes of calibrated probabilities, in the order of `to_dict()["classes"]`."""
        from tamis.results.predicting import check_probabilities

        check_probabilities(self.stored)
        return self.predicted(data, reading, lambda made: made.probabilities(), fallback)

    def predict_interval(
        self, data: Any, level: float = 0.9, *, fallback: bool = True, **reading: Any
    ) -> Floats:
        """Rows × 2: the bounds that hold this share of new targets, going by held-out errors."""
        from tamis.results.predicting import check_interval

        check_interval(self.stored, level)
        return self.predicted(data, reading, lambda made: made.interval(level), fallback)

    def flags(self, data: Any, **reading: Any) -> Array:
        """For each row, the inputs in trouble that its prediction reads: "stuck: TI1", or ""."""
        return self.predicted(data, reading, lambda made: made.flags().fill_null("").to_numpy())

    def check(self, data: Any, **reading: Any) -> "Check":
        """Whether the model still holds: the state of each input, and scores by period.

        Args:
            data: Whatever `select` takes. Without the target, only the inputs are checked.
            **reading: Reading options, in place of those that the selection was made with.
        """
        from tamis.results.checking import check

        return Check(check(self.stored, self.model, self._watch, data, reading))

    def export(self, language: str) -> str:
        """A linear model as "python", "sql" or "spreadsheet" text that gives `predict`'s numbers.

        It takes rows in order at a regular step, and does not watch for failed sensors.
        """
        from tamis.results.export import export

        return export(self.stored, self.model, language)

    def to_estimator(self, **options: Any) -> Any:
        """A fitted scikit-learn regressor or classifier. Its `fit` selects again.

        Args:
            **options: Options of `select` for such a fit, in place of this selection's.
        """
        from tamis.results.estimators import as_estimator

        return as_estimator(self, options)

    def transform(self, data: Any, **reading: Any) -> Any:
        """The chosen columns of new data, lagged where chosen so, with as many rows as went in.

        Args:
            data: A table or array, which gives one of its kind, or paths, which give a Polars
                frame. Columns are matched by name, or by position if they have no names.
            **reading: Reading options, in place of those that the selection was made with.
        """
        from tamis.results.applying import apply

        return apply(self.stored, data, reading)

    def to_frame(self, everything: bool = False) -> "pl.DataFrame":
        """A row for each pick or, with `everything`, for each column with why it was left out."""
        import polars as pl

        if everything:
            return pl.DataFrame(self.stored["exhibits"]["columns"], strict=False)
        scores = ["score", "adds", "so_far", "loss_without", "frequency"]
        effects = ["gain", "importance", "dead_time", "time_constant"]
        tests = ["effect", "p_value", "q_value"]
        tested = any("q_value" in pick for pick in self.stored["features"])
        numbers = dict.fromkeys([*scores, *effects, *tests * tested], pl.Float64)
        lists = {"lags": pl.List(pl.Int64), "stand_ins": pl.List(pl.String)}
        texts = dict.fromkeys(["delay", "unit", "description", "mark", "role"], pl.String)
        schema: dict[str, Any] = {"name": pl.String, **numbers, **lists, **texts}
        return pl.DataFrame(self.stored["features"], schema)

    def plot(self, ax: Any = None) -> Any:
        """Draw the held-out score against the number of columns, and return the axes."""
        from tamis.plots import score_curve

        return score_curve(self.stored, ax=ax)

    def validate(self) -> None:
        from tamis.results.applying import terms_of
        from tamis.results.new_data import layout_of

        super().validate()
        terms_of(self.stored), layout_of(self.stored["source"])
        if self._model and len(self._model.shares) != len(self.stored["classes"]):
            raise ValueError("the model is for other classes")
        if self._model:
            self._watch.validate(self._model)

    @cached_property
    def _model(self) -> "Model | None":
        from tamis.model.model import Model

        return None if self.stored["model"] is None else Model.from_plain(self.stored["model"])

    @cached_property
    def _watch(self) -> "Watch":
        from tamis.model.watch import Watch

        return msgspec.convert(self.stored["watch"], Watch)

    def predicted(
        self,
        data: Any,
        reading: dict[str, Any],
        take: Callable[["Predictions"], Any],
        fallback: bool = True,
        gather: Callable[[Iterator[Any]], Any] = concatenated,
        on_whole: Callable[[str], object] | None = None,
    ) -> Any:
        """What `take` reads off the predictions, gathered over the pieces of a `Stream`."""
        from tamis.results.predicting import Predictions
        from tamis.results.streaming import Stream

        record, model, watch = self.stored, self.model, self._watch

        def work(new: "NewData") -> Any:
            new.require(model.columns)
            return take(Predictions.on(record, model, watch, new, fallback))

        unused = {record["target"]}.difference(watch.profiles)
        source, terms = record["source"], model.terms
        return Stream(source, data, reading, terms, watch.serial, unused, on_whole).map(
            work, gather
        )
