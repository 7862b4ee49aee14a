"""How time and the structure of a plant are used."""

from dataclasses import dataclass
from pathlib import Path

from tamis.errors import TamisError
from tamis.options.reading import as_words


@dataclass(frozen=True, kw_only=True)
class TimeOptions:
    """Options for rows that follow each other in time. A lone value serves for a tuple."""

    time: str | None = None
    """The column of times. By default, the timestamp column that is most like a clock."""

    no_time: bool = False
    """Treat rows as independent, even if they have times or resemble their neighbours."""

    max_lag: str | None = None
    """The longest delay to search, such as 30min or a number of rows. By default 5% of the rows."""

    horizon: str | None = None
    """Forecast: use only what is known this long before, such as 30min or a number of rows."""

    train: str | None = None
    """The period to learn from, such as 2024-01..2024-03-15. Either end may be left open."""

    test: str | None = None
    """A later period to be scored on, such as 2024-04.. (from April on)."""

    skip: tuple[str, ...] = ()
    """Leave out rows where a condition holds, such as '12FC135.PV < 5 or MODE == OFF'."""

    scope: tuple[str, ...] = ()
    """Choose only from these units. 'unit' stands for the target's own."""

    tag_pattern: str | None = None
    """A regular expression that finds the groups (?P<unit>...) and (?P<loop>...) in a tag name."""

    tags: Path | None = None
    """A file with the columns tag and any of unit, loop and description."""

    drop_loop: bool = False
    """Never choose a tag of the target's own control loop."""

    def __post_init__(self) -> None:
        if self.time is False:  # type: ignore[comparison-overlap, unused-ignore]
            vars(self).update(time=None, no_time=True)
        for name in ("skip", "scope"):
            vars(self)[name] = as_words(getattr(self, name))
        for name in ("time", "max_lag", "horizon", "train", "test"):
            if self.no_time and getattr(self, name) is not None:
                raise TamisError(
                    f"--no-time contradicts --{name.replace('_', '-')}. Give only one of them."
                )

    @property
    def ask_for_order(self) -> bool:
        """Whether an option says that rows follow each other, with or without a time column."""
        given = self.time, self.max_lag, self.horizon, self.train, self.test
        return any(one is not None for one in given)
