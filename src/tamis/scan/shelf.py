"""Working forms are kept in memory while there is room for them, and then on disk."""

import threading
import weakref
from collections.abc import Sequence
from typing import Any, TypeVar

from tamis.runtime.scratch import Scratch, Stowed, packed

P = TypeVar("P")

_shelves: "weakref.WeakSet[Shelf[Any]]" = weakref.WeakSet()
_lock = threading.Lock()


class Shelf(Sequence[P]):
    """The parts of one working form. All shelves that are alive share `room` bytes of memory."""

    def __init__(self, room: int) -> None:
        self.items: list[P | Stowed[P]] = []
        self._room, self._held = room, 0
        self._scratch: Scratch | None = None
        with _lock:
            _shelves.add(self)

    def stow(self, part: P) -> P | Stowed[P]:
        """What stands for a part among `items`."""
        buffers = packed(part)
        size = sum(map(len, buffers))
        with _lock:
            if size + sum(shelf._held for shelf in _shelves) <= self._room:
                self._held += size
                return part
            self._scratch = self._scratch or Scratch()
        return self._scratch.put(buffers)

    def __len__(self) -> int:
        return len(self.items)

    def __getitem__(self, index: Any) -> Any:
        item = self.items[index]
        return item.fetch() if isinstance(item, Stowed) else item
