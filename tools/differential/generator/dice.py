"""Random choices that never change. Python's own `random` makes no such promise between versions."""

from collections.abc import Mapping, Sequence
from typing import TypeVar

Item = TypeVar("Item")
WORD = 2**64


class Dice:
    """The SplitMix64 generator. Each `stream` of a seed is a sequence of its own."""

    def __init__(self, seed: int, stream: int) -> None:
        self.state = seed
        self.state = self.bits() ^ stream

    def bits(self) -> int:
        self.state = (self.state + 0x9E3779B97F4A7C15) % WORD
        mixed = (self.state ^ self.state >> 30) * 0xBF58476D1CE4E5B9 % WORD
        mixed = (mixed ^ mixed >> 27) * 0x94D049BB133111EB % WORD
        return mixed ^ mixed >> 31

    def below(self, bound: int) -> int:
        return self.bits() % bound

    def between(self, low: int, high: int) -> int:
        """Both ends can come up."""
        return low + self.below(high - low + 1)

    def chance(self, percent: int) -> bool:
        return self.below(100) < percent

    def pick(self, items: Sequence[Item]) -> Item:
        return items[self.below(len(items))]

    def pick_weighted(self, weights: Mapping[Item, int]) -> Item:
        return self.pick([item for item, weight in weights.items() for _ in range(weight)])
