"""A large text file: its numbers are read in bulk on every core, and its other cells only on demand."""

import os
from bisect import bisect_right
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from raiffa.errors import RaiffaError
from raiffa.files.reading import MB
from raiffa.files.tables.cells import Cell
from raiffa.files.tables.delimited import decode, encoding_notes, encoding_of, separator_of, split
from raiffa.files.tables.grid import EMPTY, MAX_NUMBERS, Grid, check_extent
from raiffa.files.tables.notation import notation_of
from raiffa.files.tables.scanner import find_rows, read_rows
from raiffa.progress import track

BLOCK = MB // 2
HEAD = 4 * MB  # the separator and the decimal mark are judged from so much
MAX_LINE = 32 * MB


class LargeGrid(Grid):
    """The grid of text that `fetch(start, length)` gives piece by piece, so that it is never all in memory.

    Its encoding must keep ASCII as it is, which UTF-16 does not.
    """

    def __init__(self, fetch: Callable[[int, int], bytes], size: int, encoding: str | None) -> None:
        self._fetch, self._encoding, self.notes = fetch, encoding, []
        head = fetch(0, HEAD)
        self._offsets = [3 * head.startswith(b"\xef\xbb\xbf")]  # where each block starts: its byte,
        self._firsts = [0]  # and its row
        self._held: tuple[int, list[list[str]]] = (0, [])
        self.separator = separator_of(decode(head, encoding or encoding_of(head), errors="replace"))
        self.cut_short = fetch(size - 1, 1) not in b"\n\r"
        width = self._find_blocks(size)
        blocks = range(len(self._offsets) - 1)
        sample = [row for block in blocks[:2] for row in self._rows(block)]
        self.notation = notation_of(sample, self.separator)
        self.plain = np.empty((self._firsts[-1], width))
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            for _ in track(pool.map(self._read_block, blocks), "Reading", len(blocks)):
                pass
        if sample and not sample[0]:
            self.plain[0] = EMPTY  # the line that names the separator

    def _find_blocks(self, size: int) -> int:
        """Cut the text into blocks of whole rows, and give the most cells in a row."""
        width, length = 0, BLOCK
        while (start := self._offsets[-1]) < size:
            text, last = self._fetch(start, length), start + length >= size
            # Only at the end of the file does the line feed added here end a row.
            ended = np.frombuffer(text + b"\n", np.uint8)
            count, end, cells, lines = find_rows(ended, ord(self.separator), len(text) + last)
            if not count:
                if last or length >= MAX_LINE:
                    raise RaiffaError(
                        f"row {self._firsts[-1] + 1} has a quotation mark that is not closed, "
                        f"or is longer than {MAX_LINE // MB} MB"
                    )
                length *= 2
                continue
            width = max(width, cells)
            self._offsets.append(start + end)
            self._firsts.append(self._firsts[-1] + count)
            check_extent(self._firsts[-1], width, MAX_NUMBERS)
            if self._encoding is None and not text.isascii():
                self._encoding = encoding_of(text[:end])
                self.notes += encoding_notes(self._encoding)
            if lines:
                self._rows(len(self._offsets) - 2)  # refuses a stray quotation mark
        return width

    def _bytes(self, block: int) -> bytes:
        return self._fetch(self._offsets[block], self._offsets[block + 1] - self._offsets[block])

    def _rows(self, block: int) -> list[list[str]]:
        text = decode(self._bytes(block), self._encoding)
        rows = split(text, self.separator, self._firsts[block])
        return rows + [[]] * (self._firsts[block + 1] - self._firsts[block] - len(rows))

    def _read_block(self, block: int) -> None:
        text = np.frombuffer(self._bytes(block) + b"\n", np.uint8)
        mark = ord(self.notation.mark) if self.notation.mark not in ("", self.separator) else -1
        read_rows(text, ord(self.separator), mark, self.plain[self._firsts[block] : self._firsts[block + 1]])

    def row(self, index: int) -> Sequence[Cell]:
        first, rows = self._held
        if not first <= index < first + len(rows):
            block = bisect_right(self._firsts, index) - 1
            first, rows = self._held = self._firsts[block], self._rows(block)
        return rows[index - first]
