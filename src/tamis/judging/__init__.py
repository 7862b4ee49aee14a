"""Folds, small models and metrics: what it takes to score a few columns on unseen rows."""

from tamis.judging.design import design
from tamis.judging.folds import deal
from tamis.judging.metrics import Metric, choose_metric, measure
from tamis.judging.models import LINEAR, NO_SKILL, TREES, Judge, users_judge

__all__ = [
    "LINEAR",
    "NO_SKILL",
    "TREES",
    "Judge",
    "Metric",
    "choose_metric",
    "deal",
    "design",
    "measure",
    "users_judge",
]
