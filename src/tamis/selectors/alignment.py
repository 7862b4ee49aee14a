"""The selector that sees interactions of any order."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from tamis.arrays import Ints
from tamis.methods.path import Pick, SelectionPath
from tamis.quantum.losses import LossName
from tamis.quantum.maps import PauliMap
from tamis.selectors.base import Selector


@dataclass(repr=False, eq=False, kw_only=True)
class KernelAlignment(Selector):
    """Gives each column a scale θ_j in a kernel, aligns it with the target, and ranks by scale.

    Args:
        kernel: "rbf" is exp(−Σ θ_j² (x_j − z_j)²). "quantum" is Π cos² θ_j (x_j − z_j), the
            fidelity kernel of a one-layer `ZMap`. Any other Z, ZZ or Pauli map starts from the
            RBF kernel's scales, on as many of its best columns as the map has qubits.
        loss: "ratio" is the SVM's dual optimum over the centred alignment, which noisy labels
            mislead less than "svm" alone. The others are "centred" and "plain".
        C: The SVM's penalty.
        max_iter: Steps of descent.
        shortlist: The most columns in the kernel, unless k is larger. They are the best alone,
            by R² and by mutual information in turn.
        max_rows: The most rows in the kernel. More are sampled, 8 times over.

    The other arguments and attributes are those of `Selector`.

    Attributes:
        scales_: Each column's θ; 0 if it took no part.
        loss_history_: The loss at each step.
        n_iter_: The steps taken.

    Examples:
        >>> import numpy as np
        >>> X = np.random.default_rng(0).uniform(-1, 1, (400, 12))
        >>> y = X[:, 2] * X[:, 5] * X[:, 9] > 0
        >>> sorted(KernelAlignment(3).fit(X, y).selected_.tolist())
        [2, 5, 9]
    """

    _name = "alignment"

    kernel: str | PauliMap = "rbf"
    loss: LossName = "ratio"
    C: float = 2.0
    max_iter: int = 24
    shortlist: int = 100
    max_rows: int = 1000
    distinct: bool = True

    def _adopt(self, path: SelectionPath, picks: Sequence[Pick], columns: Ints, task: str) -> Self:
        super()._adopt(path, picks, columns, task)
        if "scales" in path.details:  # Several targets have no one kernel.
            self.scales_ = np.zeros(self.n_features_in_)  # The method never saw excluded columns.
            self.scales_[columns] = path.details["scales"]
        return self
