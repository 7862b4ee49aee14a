"""From a file to its text in UTF-8, a batch of whole rows at a time."""

import codecs
import re
from collections.abc import Iterator
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np

from tamis._engine.engine import engine
from tamis.data.readers.archives import MOST_UNPACKED_RATIO, measure, opened
from tamis.errors import TamisError

BATCH = 2**22  # bytes
LONGEST_LINE = 2**26  # bytes

_FEWEST_LINES = 12  # in a batch: enough to tell a header or a footer from the data
_SAMPLE = 2_000  # lines, and words, from which the encoding is told
# Unicode, and the code pages in which Windows saves "CSV".
# Those of Central Europe, the Baltic and Turkey differ from cp1252 in too few letters to be told.
_UNICODE = ("utf-8", "utf-8-sig", "utf-16")
_CODE_PAGES = ("cp1252", "cp1251", "cp1253", "cp932", "gb18030", "cp949", "big5hkscs")


class Lines(NamedTuple):
    """`count` whole lines, each ending in a line feed, with the number of the first.

    `progress` is the share of the file that ends with them, and 1 only for the last.
    """

    text: bytes
    first: int
    count: int  # type: ignore[assignment]
    progress: float

    def cut(self, at: int) -> list["Lines"]:
        """In two at the last end of a row before byte `at`, if there is one."""
        if not 0 < (end := _end_of_rows(self.text, max(at, 0))) < len(self.text):
            return [self]
        n_lines = count_bytes(head := self.text[:end], b"\n")
        return [
            Lines(head, self.first, n_lines, self.progress * end / len(self.text)),
            Lines(self.text[end:], self.first + n_lines, self.count - n_lines, self.progress),
        ]


class Encoding:
    """A file's encoding. Unless it is given, it stays open for as long as the text is ASCII."""

    def __init__(self, given: str | None, earlier: str | None = None) -> None:
        self.given = self.name = given
        self._candidates = (*_UNICODE, *([earlier] if earlier else _CODE_PAGES))

    def of(self, chunk: bytes) -> str | None:
        if self.name is None and not chunk.isascii():
            import chardet

            # Digits say nothing of an encoding, and in a table they would drown the few words.
            lines = [line for line in chunk.split(b"\n") if not line.isascii()][:_SAMPLE]
            words = re.findall(rb"[@-\xff][ @-\xff]*", b"\n".join(lines))
            sample = b" ".join([word for word in words if not word.isascii()][:_SAMPLE])
            found = chardet.detect(
                sample,
                include_encodings=self._candidates,
                compat_names=False,
                no_match_encoding=self._candidates[len(_UNICODE)],
            )
            self.name = codecs.lookup(found["encoding"] or "utf-8").name
        return self.name


def count_bytes(text: bytes, byte: bytes) -> int:
    """As `text.count(byte)`, several times faster."""
    codes, step = np.frombuffer(text, np.uint8), 2**18  # a step stays in cache
    starts = range(0, len(text), step)
    return int(sum(np.count_nonzero(codes[i : i + step] == byte[0]) for i in starts))


def read_text(path: Path, encoding: str | None = None) -> str:
    """The whole text of a small file."""
    return b"".join(lines.text for lines in read_lines(path, Encoding(encoding))).decode()


def read_lines(path: Path, encoding: Encoding, scale: float = 1) -> Iterator[Lines]:
    """The text of a file in batches of about `scale` times `BATCH` bytes."""
    size, line, rest = int(scale * BATCH), 1, b""
    if engine().memory:  # Several batches are in hand at once, each in several forms.
        size = min(size, max(engine().piece // 8, BATCH // 4))
    ready = Lines(b"", 1, 0, 0)  # One batch waits, so that a footer lies within the last.
    try:
        for chunk, progress, is_last in _decoded(path, encoding, size):
            unended = len(rest) - rest.rfind(b"\n") - 1
            if unended + (chunk.find(b"\n") + 1 or len(chunk) + 1) - 1 > LONGEST_LINE:
                line += rest.count(b"\n")
                raise TamisError(
                    f"Line {line:,} of {path} is past the limit of {LONGEST_LINE:,} bytes."
                )
            rest += chunk
            # A quote that stays open for a whole batch is no part of a field.
            end = _end_of_rows(rest, len(rest))
            end = rest.rfind(b"\n") + 1 if len(rest) - end > 2 * size else end
            if is_last or (n_lines := count_bytes(text := rest[:end], b"\n")) < _FEWEST_LINES:
                continue
            if ready.text:
                yield ready
            ready, line, rest = Lines(text, line, n_lines, progress), line + n_lines, rest[end:]
    except UnicodeError as error:
        before = error.object[: error.start] if isinstance(error, UnicodeDecodeError) else b""
        _refuse_binary(path, b"" if "16" in str(encoding.name) else before)
        line += rest.count(b"\n") + before.count(b"\n")
        raise TamisError(
            f"Line {line:,} of {path} is not {encoding.name} text. "
            "Give its --encoding, such as cp1250 or utf-16."
        ) from None
    rest += b"\n" if rest[-1:] not in (b"", b"\n") else b""
    if ready.text or rest:
        yield Lines(ready.text + rest, ready.first, ready.count + count_bytes(rest, b"\n"), 1)


def _decoded(path: Path, encoding: Encoding, size: int) -> Iterator[tuple[bytes, float, bool]]:
    """Chunks in UTF-8 with plain line ends, the share of the file read, and whether it ends."""
    decoder, measured, start, was_return = None, False, 0, False
    with opened(path) as (stream, _, file):
        n_bytes, is_first = max(path.stat().st_size, 1), True
        while raw := _chunk(stream, size, seekable=stream is file):
            # No file can pass the limit on its size unless some part of it is packed as tightly.
            if not measured and 2 * len(raw) > MOST_UNPACKED_RATIO * (file.tell() - start):
                measure(path)
                measured = True
            start, chunk, is_last = file.tell(), raw, len(raw) < size
            if name := encoding.of(raw):
                decoder = decoder or codecs.getincrementaldecoder(name)()
                if not (name == "utf-8" and raw.isascii()):
                    chunk = decoder.decode(raw, is_last).encode()
            if is_first:
                _refuse_binary(path, chunk := chunk.removeprefix(codecs.BOM_UTF8))
            chunk = chunk.removeprefix(b"\n") if was_return else chunk
            is_first, was_return = False, chunk.endswith(b"\r")
            if b"\r" in chunk:
                chunk = chunk.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
            yield chunk, min(start / n_bytes, 0.999), is_last


def _chunk(stream: IO[bytes], size: int, seekable: bool) -> bytes:
    """`size` bytes and the rest of their last line."""
    if not seekable:
        return stream.read(size) + stream.readline(size)
    start = stream.tell()  # To look ahead is cheaper than to join two parts.
    stream.seek(start + size)
    size += len(stream.readline(size))
    stream.seek(start)
    return stream.read(size)


def _end_of_rows(text: bytes, limit: int) -> int:
    """Where the last whole row before `limit` ends. A line break between quotes ends no row."""
    end = text.rfind(b"\n", 0, limit) + 1
    n_quotes = count_bytes(text[:end], b'"') if b'"' in text else 0
    while n_quotes % 2:
        earlier = text.rfind(b"\n", 0, text.rfind(b'"', 0, end)) + 1
        n_quotes, end = n_quotes - text.count(b'"', earlier, end), earlier
    return end


def _refuse_binary(path: Path, text: bytes) -> None:
    start = text[:4096]
    if len(re.findall(b"[\0-\x08\x0e-\x19]", start)) > max(2, len(start) / 20):
        raise TamisError(
            f"{path} is neither text nor a format that Tamis reads. Export its table as CSV, "
            "or if it is text, give its --encoding, such as utf-16-le."
        )
