"""`tamis.select` with default settings chooses on the first 70% of a record. A ridge model is
fitted there on the inputs from `transform`, and scored on the last 30%.

`make_plant` gets 3 to 8 drivers, dead times of up to 50 rows, time constants of up to 15, and
noise, drift and gaps that vary with the seed. A driver counts as found if it or the second sensor
of its loop is picked, and any other pick is false. The true drivers get their exact dead times and
responses. The plain plants come from a second simulator, in `benchmarks/plants.py`, with 5 drivers.
The unrelated targets are random walks (bare, noisy and smoothed) and slow AR(1) series.

Each real series gets 1,000 decoys, independent AR(1) series with 1 − a between 10⁻³·⁵ and 10⁻¹, in
five draws. Its largest lag is given. Scores leave out the rows where the analyser XMEAS_38 holds
its value, and those where CODtot_line2 reads 0. "Prototypes" is the best, with hindsight, of nine
trial methods for that series.
"""

import numpy as np
import polars as pl
from sklearn.linear_model import Ridge
from sklearn.metrics import r2_score

import tamis
from benchmarks.plants import REAL, among_decoys, plain_plant, unrelated, varied_plant
from benchmarks.timing import goal

TITLE = "Drivers in plant data"
PLAIN = {
    "AR(1) tags": {},
    "random walks": {"walks": True},
    "target held for 20 rows": {"held": 20},
    "12 holes": {"holes": 12},
}


def split(frame):
    return len(frame) * 7 // 10


def held_out(inputs, y, cut):
    """R² after the cut, on the rows where y is known."""
    inputs = pl.DataFrame(inputs).cast(pl.Float64).fill_nan(None).fill_null(strategy="forward")
    X, known = np.c_[inputs.to_numpy().reshape(len(y), -1), np.ones(len(y))], ~np.isnan(y)
    train, test = known & (np.arange(len(y)) < cut), known & (np.arange(len(y)) >= cut)
    X = np.nan_to_num((X - np.nanmean(X[train], axis=0)) / (np.nanstd(X[train], axis=0) + 1e-30))
    return r2_score(y[test], Ridge().fit(X[train], y[train]).predict(X[test]))


def real_readings(frame, target, held):
    y = frame[target].cast(pl.Float64).to_numpy()
    return np.where((y == 0) | (held & (np.diff(y, prepend=np.nan) == 0)), np.nan, y)


def attempt(frame, target, y, **options):
    """The picks, and their held-out R²."""
    result = tamis.select(frame[: split(frame)], target, **options)
    inputs = result.transform(frame) if result.features else np.zeros((len(y), 1))
    return result.features, held_out(inputs, y, split(frame))


def trial(simulate, *arguments, **settings):
    """Drivers, those found, those found in person, false picks, R², and its shortfall."""
    frame, target, inputs, drivers = simulate(*arguments, **settings)
    y = real_readings(frame, target, "held" in settings)
    picks, r2 = attempt(frame, target, y)
    truth = set(drivers.values())
    found = truth.intersection(map(drivers.get, picks))
    itself, gap = len(truth.intersection(picks)), held_out(inputs, y, split(frame)) - r2
    return len(truth), len(found), itself, len(picks) - len(found), r2, gap


def recovery(label, trials):
    """A row of the table, and its figures."""
    count, found, itself, false, r2, gaps = np.array(trials).T
    row = {
        "Plant": label,
        "Seeds": len(trials),
        "Drivers found": f"{found.sum():.0f} of {count.sum():.0f}",
        "Through a twin": f"{(found - itself).sum():.0f}",
        "False picks a run": f"{false.mean():.2f}",
        "R²": f"{r2.mean():.3f}",
        "Below the true drivers', mean and worst": f"{gaps.mean():z.3f}, {gaps.max():z.3f}",
    }
    return row, (found.sum() / count.sum(), false.mean(), gaps.mean())


def by_correlation(frame, target, y):
    X, cut = frame.select(pl.selectors.numeric()).drop(target), split(frame)
    known = X[:cut].cast(pl.Float64).with_columns(y_=y[:cut]).fill_nan(None).drop_nulls("y_")
    r = known.select(pl.corr(name, "y_").abs() for name in X.columns).to_numpy()[0]
    return held_out(X[:, np.argsort(-np.nan_to_num(r))[:10]], y, cut)


def real_series(file, target, max_lag, left_out, best):
    """A row of the table, and for each draw: picks, decoys, and R² beyond both rivals'."""
    trials = []
    for seed in range(5):
        frame = among_decoys(file, left_out, seed)
        y = real_readings(frame, target, held=target == "XMEAS_38")
        picks, r2 = attempt(frame, target, y, max_lag=max_lag)
        decoys = sum(name.startswith("decoy") for name in picks)
        trials.append([len(picks), decoys, r2 - by_correlation(frame, target, y), r2 - best])
    picks, decoys, lead, margin = np.mean(trials, axis=0)
    row = {
        "Series": f"{file}, {target}",
        "Largest lag": max_lag,
        "Picks": f"{picks:.1f}",
        "Decoys": f"{decoys:.1f}",
        "R²": f"{best + margin:.3f}",
        "Top 10 by correlation": f"{best + margin - lead:.3f}",
        "Prototypes": f"{best:.2f}",
    }
    return row, trials


def quiet_share(first):
    """For how many of ten unrelated targets on one plant nothing is chosen."""
    frame, target, *_ = varied_plant(4000, 300, first)
    targets = (pl.Series(target, unrelated(4000, seed)) for seed in range(first, first + 10))
    return np.mean([not tamis.select(frame.with_columns(y), target).features for y in targets])


def run():
    trials = [trial(varied_plant, 20_000, 11_000, seed) for seed in range(100, 120)]
    row, (found, false, gap) = recovery("`make_plant`, 20,000 × 11,000", trials)
    yield row
    trials = [trial(varied_plant, 5000, 300, seed) for seed in range(100, 120)]
    yield recovery("`make_plant`, 5,000 × 300", trials)[0]
    for kind, settings in PLAIN.items():
        trials = [trial(plain_plant, 10_000, 500, seed, **settings) for seed in range(100, 105)]
        yield recovery(f"plain, 10,000 × 500, {kind}", trials)[0]

    rows, trials = zip(*(real_series(*series) for series in REAL), strict=True)
    yield from rows
    picks, decoys, leads, margins = np.concatenate(trials).T
    quiet = np.mean([quiet_share(first) for first in range(0, 200, 10)])
    share = decoys.sum() / picks.sum()

    yield goal("Drivers found among 11,000 tags", f"{found:.1%}", "95%", found >= 0.95)
    yield goal("False picks a run", f"{false:.2f}", "0.5", false <= 0.5)
    yield goal("Mean R² below the true drivers'", f"{gap:z.3f}", "0.02", gap <= 0.02)
    measure = "Nothing chosen for an unrelated slow target, 4,000 × 300, 200 runs"
    yield goal(measure, f"{quiet:.1%}", "95%", quiet >= 0.95)
    yield goal("Decoys among the picks on real series", f"{share:.1%}", "under 5%", share < 0.05)
    lead, margin = leads.min(), margins.mean()
    yield goal("Least lead in R² over correlation", f"{lead:+.3f}", "−0.02", lead >= -0.02)
    yield goal("Mean lead in R² over the prototypes", f"{margin:+.3f}", "−0.03", margin >= -0.03)
