"""How every kernel is compiled."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

import numba
import numba.extending
from numba.core import event


def _compiler(**options: Any) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    settings = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, **options}

    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        try:
            return numba.njit(cache=True, **settings)(function)
        except RuntimeError:  # A read-only install with no writable home: compile in each process.
            return numba.njit(**settings)(function)

    return decorate


# Kernels are serial and release the GIL; the engine supplies the threads. A kernel calls only
# intrinsics and kernels of its own file, because Numba's cache does not notice a change in another.
kernel = _compiler()

# Sums may be reordered, which lets them use vector instructions. NaN keeps its meaning.
_REORDERED = {"reassoc", "contract", "nsz"}
summing_kernel = _compiler(fastmath=_REORDERED)

# For a kernel that is given its working space. Without arrays of its own it compiles far sooner.
bare_kernel = _compiler(_nrt=False)
bare_summing_kernel = _compiler(_nrt=False, fastmath=_REORDERED)

# These are called only by other kernels, and make no arrays. So they need no entry from Python,
# which is slow to compile, and no reference counts, which are slow in an inner loop.
inner_kernel = _compiler(no_cpython_wrapper=True, _nrt=False)
inner_summing_kernel = _compiler(no_cpython_wrapper=True, _nrt=False, fastmath=_REORDERED)

# Kernels call an intrinsic without its first parameter, which type checkers cannot know.
intrinsic: Callable[[Callable[..., Any]], Callable[..., Any]] = numba.extending.intrinsic


def on_compiling(tell: Callable[[bool], None]) -> AbstractContextManager[Any]:
    """For a `with` block: `tell(True)` when a kernel starts to compile, and `tell(False)` after.

    A kernel that is loaded from the cache does not count, nor do those that it calls.
    """

    class Listener(event.Listener):
        depth = 0

        def on_start(self, _: event.Event) -> None:
            self.depth += 1
            if self.depth == 1:
                tell(True)

        def on_end(self, _: event.Event) -> None:
            self.depth -= 1
            if not self.depth:
                tell(False)

    return event.install_listener("numba:compile", Listener())
