"""Scores of single columns against a target."""

from tamis.scores.functions import (
    chi2,
    f_classif,
    f_regression,
    kl_score,
    mutual_info_classif,
    mutual_info_regression,
    r_regression,
    spearman,
)

__all__ = [
    "chi2",
    "f_classif",
    "f_regression",
    "kl_score",
    "mutual_info_classif",
    "mutual_info_regression",
    "r_regression",
    "spearman",
]
