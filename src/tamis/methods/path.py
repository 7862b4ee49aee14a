"""What a method returns."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, TypeAlias

from tamis.arrays import Ints
from tamis.data.table import Table
from tamis.methods.problem import Problem
from tamis.model.terms import Term, columns_of
from tamis.notes import Note


class Pick(NamedTuple):
    """A chosen column, with its score in the method's own units.

    Attributes:
        terms: The forms that it takes; none for the column as it is. A product belongs to the
            later of its two picks, so that every set on a path is complete.
    """

    column: int
    score: float
    terms: tuple[Term, ...] = ()

    def forms(self, record: Table) -> tuple[Term, ...]:
        return self.terms or (Term(record.names[self.column]),)


def lacking(picks: Sequence[Pick], columns: Sequence[int], record: Table) -> list[Pick]:
    """The picks without these columns, and without the products that they are part of."""
    names, left = set(record.names[list(columns)]), []
    for pick in (pick for pick in picks if pick.column not in columns):
        terms = tuple(term for term in pick.terms if names.isdisjoint(columns_of([term])))
        if terms or not pick.terms:
            left.append(pick._replace(terms=terms))
    return left


@dataclass(frozen=True)
class SelectionPath:
    """A candidate set for each size. The sets need not be nested.

    Attributes:
        sets: `sets[k - 1]` has k picks, most useful first. The path ends before `Problem.k`
            only when the usable columns run out; a constant or empty one is never picked.
        size: Where the method's own rule stops, if it has one. Otherwise held-out rows decide.
        notes: What the user should hear of what the method did.
        details: What else the method found. A selector shows each as an attribute, with `_`.
    """

    sets: Sequence[Sequence[Pick]]
    size: int | None = None
    notes: Sequence[Note] = ()
    details: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def nested(cls, picks: Sequence[Pick], **rest: Any) -> "SelectionPath":
        """The path of a ranking: each set is the one before it and one more pick."""
        return cls(_Prefixes(tuple(picks)), **rest)

    def at(self, k: int) -> tuple[Pick, ...]:
        """The set of k picks, or the largest that there is."""
        k = min(k, len(self.sets))
        return tuple(self.sets[k - 1]) if k else ()

    def widened(self, columns: Ints) -> "SelectionPath":
        """A path found on a shortlist, with its columns numbered as in the whole table."""
        return self.with_each(lambda pick: pick._replace(column=int(columns[pick.column])))

    def with_each(self, change: Callable[[Pick], Pick]) -> "SelectionPath":
        """The path with each pick changed."""
        if isinstance(self.sets, _Prefixes):
            return replace(self, sets=_Prefixes(tuple(map(change, self.sets.picks))))
        return replace(self, sets=[list(map(change, picks)) for picks in self.sets])


@dataclass(frozen=True)
class _Prefixes(Sequence[tuple[Pick, ...]]):
    """Nested sets without the square of their number in memory."""

    picks: tuple[Pick, ...]

    def __len__(self) -> int:
        return len(self.picks)

    def __getitem__(self, index: Any) -> Any:
        sizes = range(1, len(self) + 1)[index]
        return self.picks[:sizes] if isinstance(sizes, int) else [self.picks[:k] for k in sizes]


Method: TypeAlias = Callable[[Problem], SelectionPath]
