"""Each export is run, in NumPy, SQLite, DuckDB and a spreadsheet engine, beside `predict`."""

import re
import sqlite3

import duckdb
import ironcalc
import numpy as np
import polars as pl
import pytest

import tamis
from tamis.model.inputs import Input
from tamis.model.learners import Fit
from tamis.model.model import Model
from tamis.model.terms import Term

A, B, C = '=1+1"; DROP TABLE data; --', 'b\'\n\t\\{0}"""', "größe"
LABELS = ["o'k", '="x"', "*", "a\tb\\"]


def in_python(result, frame):
    module = {}
    exec(result.export("python"), module)
    chances = module["predict_proba"](frame).T if "predict_proba" in module else []
    assert module["predict"](frame.to_pandas()).shape == (len(frame),)
    return [module["predict"](frame), *chances]


def in_sql(connection, result, frame):
    frame = frame.with_columns(place=pl.int_range(len(frame))).reverse()
    kinds = {pl.String: "VARCHAR", pl.Boolean: "BOOLEAN", pl.Float64: "DOUBLE", pl.Int64: "BIGINT"}
    names = ('"' + name.replace('"', '""') + f'" {kinds[t]}' for name, t in frame.schema.items())
    connection.execute(f"CREATE TABLE data ({', '.join(names)})")
    connection.executemany(f"INSERT INTO data VALUES ({','.join('?' * frame.width)})", frame.rows())
    rows = connection.execute(f"SELECT * FROM ({result.export('sql')}) ORDER BY place").fetchall()
    return list(zip(*rows, strict=True))[-1 - len(result.stored["classes"]) :]


def in_sqlite(result, frame):
    return in_sql(sqlite3.connect(":memory:"), result, frame)


def in_duckdb(result, frame):
    return in_sql(duckdb.connect(config={"threads": 1}), result, frame)


def filled_down(formula, by):
    """Relative references move with the row, and text does not."""
    pattern = r'("[^"]*")|(?<![\w.])(\$?[A-Z]{1,3})(\d+)\b'
    return re.sub(pattern, lambda m: m[1] or f"{m[2]}{int(m[3]) + by}", formula)


def in_spreadsheet(result, frame):
    headings, formulas = (row.split("\t") for row in result.export("spreadsheet").splitlines())
    book = ironcalc.create("book", "en", "UTC", "en")
    for column, heading in enumerate(headings, 1):
        book.set_user_input(0, 1, column, heading)
    book.evaluate()
    put = {str: book.update_cell_with_text, bool: book.update_cell_with_bool}
    for column, formula in enumerate(formulas, 1):
        for row in range(len(frame)):
            if formula:
                book.set_user_input(0, row + 2, column, filled_down(formula, row))
            elif (cell := frame[book.get_cell_value(0, 1, column)][row]) is not None:
                put.get(type(cell), book.update_cell_with_number)(0, row + 2, column, cell)
    book.evaluate()
    outputs = range(len(formulas) - len(result.stored["classes"]), len(formulas) + 1)
    cells = [[book.get_cell_value(0, row + 2, c) for row in range(len(frame))] for c in outputs]
    return [[None if cell == "#N/A" else cell for cell in line] for line in cells]


def assert_same(run, result, frame):
    (values, *chances), expected = run(result, frame), result.predict(frame, fallback=False)
    if not chances:
        np.testing.assert_allclose(np.array(values, float), expected, rtol=1e-9, atol=1e-9)
        return
    assert [x if x == x else None for x in values] == [x if x == x else None for x in expected]
    expected = result.predict_proba(frame, fallback=False)
    np.testing.assert_allclose(np.array(chances, float).T, expected, atol=1e-9)


def table(rng, n):
    a, b, age, noise = rng.normal(size=(4, n))
    labels, flag = rng.choice(LABELS, n), rng.random(n) < 0.5
    y = 2 * a - b + age + 2 * (labels == "*") - (labels == "o'k") + 2 * flag + noise / 2
    frame = pl.DataFrame({A: 5000 + a / 20, B: b + age, C: labels, "on": flag, "age": age, "y": y})
    some = {name: pl.Series(rng.random(n) > 0.08) for name in (A, B, C, "on")}
    return frame.with_columns(
        pl.when(some[A]).then(pl.col(A)).otherwise(-9999.0),
        *(pl.when(some[name]).then(pl.col(name)) for name in (B, C, "on")),
    )


@pytest.fixture(scope="module", params=["number", "adjusted", "two", "many", "survival", "empty"])
def tabular(request):
    rng = np.random.default_rng(0)
    frame, y = table(rng, 300), pl.col("y")
    target, options = {
        "number": (y, {"k": 5}),
        "adjusted": (y, {"k": 3, "adjust": ["age", C]}),
        "two": (y > 2, {"k": 5}),
        "many": ((y.rank("ordinal") // 76).replace_strict(dict(enumerate(LABELS))), {"k": 5}),
        "survival": ((-y / 4).exp(), {"k": 4, "event": rng.random(300) < 0.8}),
        "empty": (y.shuffle(0), {}),
    }[request.param]
    return tamis.select(frame.with_columns(target), "y", estimator="linear", **options)


RUNS = [in_python, in_sqlite, in_duckdb, in_spreadsheet]


@pytest.mark.parametrize("run", RUNS)
def test_a_table_gets_the_numbers_of_predict(run, tabular, rng):
    new = table(rng, 30)
    new[0, B], new[1, C], new[2, B] = 1e6, "unseen", -1e6
    assert_same(run, tabular, new)


def series(rng, n):
    a, b = rng.normal(size=(2, n))
    columns = {A: a, B: b.round(1), C: rng.choice(LABELS, n), "sum": rng.random(n).cumsum() % 20}
    gappy = (pl.when(pl.Series(rng.random(n) > 0.1)).then(pl.col(name)) for name in columns)
    frame = pl.DataFrame(columns).with_columns(gappy)
    return frame.with_columns(t=np.arange(n), y=np.roll(a, 1) + b)


MODE = Term(C, 1, basis="level", at="*")
TERMS = [
    Term(A, 3),
    Term(A, 2, 7),
    Term(A, 1, 3, bounds=(-1.0, 0.8)),
    Term(A, per=(B, "sum")),
    Term.first_order(B, 1, 2.7),
    Term("sum", 1, 4, rate=True),
    Term(A, basis="square", at=-0.5),
    Term(B, 1, 2, basis="hinge", at=0.2),
    Term(B, 0, 2, basis="reciprocal", inner=True),
    Term(B, 2, basis="level", at=0.1),
    Term(A, 1, basis="gap"),
    Term(C, 0, 5, basis="level", at="o'k", inner=True),
    Term(A, 2, basis="centred", at=0.3, times=MODE),
    Term(A, 1, 6, time_constant=1.5, times=Term(B, basis="centred", at=1.0), inner=True),
]


@pytest.fixture(scope="module")
def timed():
    """A result whose model has every kind of term."""
    frame = series(np.random.default_rng(0), 200)
    return tamis.select(frame, "y", time="t", max_lag=20, keep=[A, B, C, "sum"], estimator="linear")


def with_terms(result, terms, n_outputs=1):
    rng = np.random.default_rng(1)
    inputs = [Input(term, 0.1, -2.0, 3.0, 0.2, 1.5) for term in terms]
    inputs.append(Input(Term(C, 2), 0.3, levels={"*": 1.0, '="x"': -2.0}, other=0.5))
    slopes, link = rng.normal(size=(len(inputs), n_outputs)), "softmax" * (n_outputs > 1)
    fit = Fit(rng.normal(size=n_outputs), slopes, link or "identity")
    model = Model(tuple(inputs), fit, shares=(0.2, 0.5, 0.3) if link else (), sharpness=0.7)
    classes = ["1", "2", "3"] if link else []
    stored = result.stored | {"model": model.to_plain(), "classes": classes}
    return tamis.Selection(stored)


@pytest.mark.parametrize("n_outputs", [1, 3])
@pytest.mark.parametrize("run", RUNS)
def test_every_kind_of_term_gets_the_numbers_of_predict(run, timed, rng, n_outputs):
    new = series(rng, 45)
    new[0, A] = new[1, A] = new[0, C] = None
    new[20, B] = new[21, B] = 0.0
    assert_same(run, with_terms(timed, TERMS, n_outputs), new)


def test_sql_keeps_series_apart(rng):
    parts = [series(rng, 80).with_columns(unit=pl.lit(name)) for name in "abc"]
    result = tamis.select(pl.concat(parts), "y", time="t", groups="unit", estimator="linear")
    assert result.model.reach
    assert_same(in_sqlite, result, pl.concat(part[:20] for part in parts))


def test_a_table_of_numbers_needs_one_formula(rng):
    result = tamis.select(table(rng, 200), "y", k=4, estimator="linear")
    assert result.export("spreadsheet").splitlines()[1].startswith("\t" * 4 + "=")
    assert result.export("spreadsheet").count("\t") == 8


def test_what_cannot_be_written_is_refused(timed, rng):
    trees = tamis.select(table(rng, 100), "y", k=2, estimator="trees")
    assert trees.formula is None
    with pytest.raises(tamis.TamisError, match="--estimator linear"):
        trees.export("sql")
    with pytest.raises(tamis.TamisError, match="'sum' is summed"):
        with_terms(timed, [Term("sum", origin=0.0)]).export("python")
    with pytest.raises(tamis.TamisError, match="spreadsheet"):
        timed.export("excel")


def test_the_printed_formula_gives_the_predictions_to_four_digits(rng):
    x = {"a": 5000 + rng.normal(size=300) / 20, "b": rng.normal(size=300) * 1e4}
    frame = pl.DataFrame(x | {"c": rng.choice(["p", "q", "r"], 300)})
    y = 40 * x["a"] - x["b"] / 1e4 + (frame["c"] == "q").to_numpy() + rng.normal(size=300) / 4
    result = tamis.select(frame, y, k=3, estimator="linear")
    assert result.formula in " ".join(repr(result).split())
    right = result.formula.removeprefix("y = ")
    printed = [eval(right, {"other": None}, row) for row in frame.iter_rows(named=True)]
    np.testing.assert_allclose(printed, result.predict(frame), rtol=0, atol=0.01)
