"""The DNetPRO selector."""

from dataclasses import dataclass
from typing import Any

from tamis.methods.dnetpro import Procedure
from tamis.network.pairs import Measure
from tamis.selectors.base import Selector


@dataclass(repr=False, eq=False, kw_only=True)
class DNetPRO(Selector):
    """Choose columns from the network of the pairs that best predict the target.

    Every pair is scored, the best are linked, and a model picks one of the network's components,
    or all of them together, as the signature. A trial without a quarter of the rows gives the
    scores. The other parameters and attributes are those of every selector.

    Args:
        k: How many columns: the signature's, cut short or continued along the network.
            None takes the signature, or what folds support where the trial leaves doubt.
        measure: How a pair is scored; see `tamis.network.top_pairs`.
        procedure: "A" chooses a signature on the rows that ranked the pairs, "B" on others.
        estimator: A scikit-learn model to score signatures. By default a linear one.
        refit: After the trial, search again with its scoring rows included.

    Attributes:
        signature_: The chosen signature, with `nodes`, `edges` and `write_graphml(path)`.
        signatures_: The trial's candidates, its choice first, each with its held-out `score`.
        score_: The balanced accuracy or R² of that choice on the held-out rows.
        network_: The whole network, with at least the selected columns.
        edges_: Its edges as dictionaries of `source`, `target` and `score`.

    Examples:
        >>> from tamis.datasets.genes import make_gene_pairs
        >>> X, y, pairs = make_gene_pairs(n_pairs=2, shift=0.6)
        >>> set(DNetPRO(k=4).fit(X, y).selected_) == set(pairs.ravel())
        True
    """

    _name = "dnetpro"

    measure: Measure = "auto"
    procedure: Procedure = "A"
    estimator: Any = None
    refit: bool = True
    distinct: bool = True
    correction: bool = True
