"""What a statement may do depends on which threads are known to reach it."""

from dataclasses import dataclass

FULL_WARP = "kFullWarp"


@dataclass(frozen=True)
class Place:
    depth: int = 0  # how many branches and loops are around it
    whole_block: bool = False  # all threads of the block get here, so a barrier is legal
    mask: str = ""  # names exactly the lanes that get here, if they are known; shuffles and votes need that
    may_break: bool = False  # leaving the loop would spoil no mask and miss no barrier
    may_return: bool = False  # the same for leaving the kernel


def indented(lines: list[str]) -> list[str]:
    return [f"  {line}" for line in lines]
