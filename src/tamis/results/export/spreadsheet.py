"""A program as two rows of a spreadsheet: headings, and formulas to fill down."""

from itertools import groupby
from typing import Any, ClassVar

from tamis.errors import TamisError
from tamis.results.export.program import Column, Node, Program
from tamis.results.export.writer import Writer, added

# Excel's limits
LONGEST_FORMULA = 8192
LONGEST_STRING = 255
MOST_COLUMNS = 16_384

BEFORE = "(ROWS($A$2:$A2) - 1)"  # how many rows of data lie above this one


class Spreadsheet(Writer):
    """Tab-separated text to paste at A1: the data's columns, any steps, and then the outputs.

    A gap is an error, such as #N/A.
    """

    SPELLINGS: ClassVar = {
        "-": "({0} - {1})",
        "*": "({0} * {1})",
        "/": "({0} / {1})",
        "exp": "EXP({0})",
        "power": "POWER({0}, {1})",
        "flag": "IF(OR(ISLOGICAL({0}), ISNUMBER({0})), 1 * {0}, NA())",
        "fill": "IFERROR({0}, {1})",
        "gap": "IFERROR(0 * {0}, 1)",
        "clip": "MIN(MAX({0}, {1}), {2})",
        "greater": "MAX({0}, {1})",
        "same": "IF({0} = {1}, 1, 0)",
        "least": "IF({0} >= {1}, 1, 0)",
        "only": "IF({1} = 1, {0}, NA())",
        "row": BEFORE,
    }

    def __init__(self, program: Program) -> None:
        super().__init__(program)
        self._cells = [(self.string(name), "") for name in program.columns]  # heading, formula
        self._single = not program.in_order and len(program.outputs) == 1

    def text(self) -> str:
        outputs = {self.string(name): self.spell(x) for name, x in self.program.outputs.items()}
        cells = [*self._cells, *outputs.items()]
        too_long = max(len(formula) for _, formula in cells) >= LONGEST_FORMULA
        if too_long and self._single:
            self._single, self._steps = False, {}
            return self.text()
        if too_long or len(cells) > MOST_COLUMNS:
            raise TamisError(
                "This model has too many columns or labels for the formulas of a spreadsheet. "
                "Export it as SQL or Python, or select again with a smaller -k."
            )
        rows = zip(*cells, strict=True)
        return "".join("\t".join(cell and f"={cell}" for cell in row) + "\n" for row in rows)

    def column(self, name: str) -> str:
        return f"{_letters(self.program.columns.index(name))}2"

    def string(self, text: str) -> str:
        pieces = []
        for printable, group in groupby(text, str.isprintable):
            run, size = "".join(group), LONGEST_STRING // 2  # A character may count as two.
            if printable:
                parts = (run[at : at + size].replace('"', '""') for at in range(0, len(run), size))
                pieces += [f'"{part}"' for part in parts]
            else:
                pieces += [f"UNICHAR({ord(character)})" for character in run]
        return " & ".join(pieces) or '""'

    def define(self, expression: str) -> str:
        """A column of its own, unless all goes into a single formula."""
        if self._single:
            return expression
        heading = self.string(f"step {len(self._cells) - len(self.program.columns) + 1}")
        self._cells.append((heading, expression))
        return f"{_letters(len(self._cells) - 1)}2"

    def _number(self, column: Column, sentinels: tuple[float, ...]) -> str:
        x = self.spell(column)
        tests = [f"ISNUMBER({x})", *(f"{x} <> {self.literal(code)}" for code in sentinels)]
        reading = f"AND({', '.join(tests)})" if sentinels else tests[0]
        return f"IF({reading}, {x}, NA())"

    def _label(self, column: Column, table: dict[str, float], other: float) -> str:
        x = self.spell(column)
        extras = (f"EXACT({x}, {self.string(k)}) * {v - other!r}" for k, v in table.items())
        return f'IF({x} = "", NA(), {added([self.literal(other), *extras])})'

    def _hold(self, x: Node) -> str:
        if (key := f"hold {self.spell(x)}") not in self._steps:
            above = f"{_letters(len(self._cells))}1"
            formula = f"IFERROR({self.spell(x)}, IF({BEFORE} > 0, {above}, NA()))"
            self._steps[key] = self.named(formula)
        return self._steps[key]

    def _back(self, x: Node, n: int) -> str:
        return f"IF({BEFORE} < {n}, NA(), OFFSET({self.step(x)}, -{n}, 0))"

    def _window(self, x: Node, lag: int, size: int, keep: float) -> str:
        rows = f"MIN({size}, {BEFORE} + 1 - {lag})"
        cells = f"OFFSET({self.step(x)}, 1 - {lag} - {rows}, 0, {rows}, 1)"
        weighted = f"{keep} ^ ({rows} - 1) * SERIESSUM({1 / keep}, 0, 1, {cells})"
        return f"IF({BEFORE} < {lag}, 0, {f'SUM({cells})' if keep == 1 else weighted})"

    def _best(self, labels: list[Any], *scores: Node) -> str:
        steps = [self.step(score) for score in scores]
        top = self.named(f"MAX({', '.join(steps)})")
        places = (f"IF({step} = {top}, {n}, {len(steps)})" for n, step in enumerate(steps, 1))
        return f"CHOOSE(MIN({', '.join(places)}), {', '.join(map(self.constant, labels))})"


def _letters(place: int) -> str:
    """A column's name in a spreadsheet.

    >>> _letters(0), _letters(27)
    ('A', 'AB')
    """
    return (_letters(place // 26 - 1) if place >= 26 else "") + chr(ord("A") + place % 26)
