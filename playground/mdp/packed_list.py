"""A list that takes about a byte for each item, if its items repeat."""

from array import array
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple, overload

BLOCK_LENGTH = 4096


class _Block[T](NamedTuple):
    """`BLOCK_LENGTH` items, dictionary-encoded: item i is `distinct_items[codes[i]]`."""

    distinct_items: tuple[T, ...]
    codes: Sequence[int]

    def decode_items(self) -> Iterator[T]:
        return map(self.distinct_items.__getitem__, self.codes)


_ZERO_CODES = bytes(BLOCK_LENGTH)  # shared by every block that holds one distinct item


def _encode_block[T](items: list[T]) -> _Block[T]:
    """Items are compared by identity, so they need no hash, and decoding gives the same objects."""
    item_by_id = dict(zip(map(id, items), items, strict=True))
    if len(item_by_id) == 1:
        return _Block((items[0],), _ZERO_CODES)
    code_by_id = {item_id: code for code, item_id in enumerate(item_by_id)}
    codes = array(
        "B" if len(code_by_id) <= 256 else "H", map(code_by_id.__getitem__, map(id, items))
    )
    return _Block(tuple(item_by_id.values()), codes)


class PackedList[T](Sequence[T]):
    """It changes only at its end. Full blocks are immutable, so a prefix shares them."""

    def __init__(self, items: Iterable[T] = ()) -> None:
        self._blocks: list[_Block[T]] = []
        self._tail: list[T] = []
        for item in items:
            self.append(item)

    def append(self, item: T) -> None:
        if len(self._tail) == BLOCK_LENGTH:
            self._blocks.append(_encode_block(self._tail))
            self._tail = []
        self._tail.append(item)

    def list_distinct_items(self) -> list[T]:
        """Return the unequal items, in order of first occurrence, without decoding any block."""
        groups = [*(block.distinct_items for block in self._blocks), self._tail]
        return list(dict.fromkeys(chain.from_iterable(groups)))

    def __len__(self) -> int:
        return len(self._blocks) * BLOCK_LENGTH + len(self._tail)

    def __iter__(self) -> Iterator[T]:
        return chain(chain.from_iterable(map(_Block.decode_items, self._blocks)), self._tail)

    @overload
    def __getitem__(self, key: int) -> T: ...
    @overload
    def __getitem__(self, key: slice) -> list[T] | PackedList[T]: ...
    def __getitem__(self, key: int | slice) -> T | list[T] | PackedList[T]:
        if not isinstance(key, slice):
            block_index, offset = divmod(range(len(self))[key], BLOCK_LENGTH)
            if block_index == len(self._blocks):
                return self._tail[offset]
            distinct_items, codes = self._blocks[block_index]
            return distinct_items[codes[offset]]
        if key.start is key.step is None:
            prefix = PackedList[T]()
            prefix._blocks, prefix._tail = self._split_prefix(key.indices(len(self))[1])
            return prefix
        return [self[index] for index in range(len(self))[key]]

    def __delitem__(self, key: slice) -> None:
        if not key.stop is key.step is None:
            raise ValueError(f"Only a suffix can be deleted from a PackedList, and not {key}.")
        self._blocks, self._tail = self._split_prefix(key.indices(len(self))[0])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, list | PackedList) and list(self) == list(other)

    def _split_prefix(self, length: int) -> tuple[list[_Block[T]], list[T]]:
        """Return the blocks and the tail of the first `length` items."""
        block_count = min(length // BLOCK_LENGTH, len(self._blocks))  # the tail can be full
        is_in_tail = block_count == len(self._blocks)
        items = self._tail if is_in_tail else list(self._blocks[block_count].decode_items())
        return self._blocks[:block_count], items[: length - block_count * BLOCK_LENGTH]
