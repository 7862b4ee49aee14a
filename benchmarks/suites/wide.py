"""Eleven public tables from the scikit-feature collection. Twenty columns are chosen inside each
of five stratified folds. A cell is the balanced accuracy on held-out rows, averaged over a
standardised logistic regression and 60 extra trees, and over the fold seeds 0 to 4. The design of
`Auto` was tried on these tables, mostly with other seeds; the next section has other tables.
MIQUBO runs without its proof.
"""

import warnings

import numpy as np
import scipy.io
from joblib import Parallel, delayed
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import tamis
from benchmarks.timing import data_folder, goal

TITLE = "Accuracy on wide tables"

SELECTORS = {
    "Auto": tamis.Auto(20),
    "KBest": tamis.KBest(20),
    "Forward": tamis.Forward(20),
    "Forward, ridge 1": tamis.Forward(20, ridge=1.0),
    "MRMR": tamis.MRMR(20),
    "JMI": tamis.JMI(20),
    "CMIM": tamis.CMIM(20),
    "MIQUBO": tamis.MIQUBO(20, prove=False),
    "DNetPRO": tamis.DNetPRO(20),
    "KernelAlignment": tamis.KernelAlignment(20),
}


def tables():
    for path in sorted((data_folder() / "wide").glob("*.mat")):
        stored = scipy.io.loadmat(path)
        yield path.stem, stored["X"].astype(float), stored["Y"].ravel()


def accuracy(selector, X, y, train, test):
    chosen = X[:, selector.fit(X[train], y[train]).selected_]
    models = (
        make_pipeline(StandardScaler(), LogisticRegression(max_iter=300)),
        ExtraTreesClassifier(60, random_state=0),
    )
    guesses = [model.fit(chosen[train], y[train]).predict(chosen[test]) for model in models]
    return np.mean([balanced_accuracy_score(y[test], guess) for guess in guesses])


def one_seed(X, y, seed):
    warnings.simplefilter("ignore")  # Some classes have fewer rows than there are folds.
    folds = list(StratifiedKFold(5, shuffle=True, random_state=seed).split(X, y))
    return [np.mean([accuracy(s, X, y, *fold) for fold in folds]) for s in SELECTORS.values()]


def run():
    scores = []
    for name, X, y in tables():
        scores.append(Parallel(-1)(delayed(one_seed)(X, y, seed) for seed in range(5)))
        yield _row(name, np.mean(scores[-1], axis=0))
    by_seed = np.mean(scores, axis=0)
    means = by_seed.mean(axis=0)
    yield _row("**Mean**", means)
    best = 1 + means[1:].argmax()
    lead = by_seed[:, 0] - by_seed[:, best]
    measured = f"{lead.mean():+.4f} (standard error {lead.std(ddof=1) / 5**0.5:.4f})"
    rival = list(SELECTORS)[best]
    yield goal(
        f"`Auto` above the best single method, {rival}", measured, "+0.015", lead.mean() >= 0.015
    )
    yield goal("`Auto`", f"{means[0]:.3f}", "0.86", means[0] >= 0.86)


def _row(name, scores):
    return {"Table": name} | {
        method: f"{s:.3f}" for method, s in zip(SELECTORS, scores, strict=True)
    }
