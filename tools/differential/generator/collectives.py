"""Statements that the lanes of a warp, or the threads of a block, execute together."""

from .assignments import assign
from .expressions import fill_in
from .place import FULL_WARP, Place
from .scope import Scope

# Pairs of a result's type and a recipe, in which MASK stands for the lanes that take part.
UNDER_ANY_MASK = (
    ("u32", "__ballot_sync(MASK, $bool)"),
    ("bool", "__{all;any;uni}_sync(MASK, $bool)"),
    ("u32", "__match_any_sync(MASK, {$u32 % 5;$u32;$u64 & 0x100000003})"),
    ("u32", "match_all(MASK, {@u32;u32($bool);@u64})"),
    ("u32", "reduce_{add;min;max;and;or;xor}(MASK, $u32)"),
    ("s32", "reduce_{min;max}(MASK, $s32)"),
    *((kind, f"__shfl_sync(MASK, ${kind}, member_of(MASK, @u32))") for kind in ("u32", "f32", "u64")),
)
# These choose the source lane by a rule, which could name a lane that is absent.
UNDER_FULL_MASK = tuple(
    (kind, f"__shfl{{;_up;_down;_xor}}_sync(MASK, ${kind}, {{{{0..31}};@u32 % 32}}{{;;, {{2;4;8;16}}}})")
    for kind in ("u32", "s32", "f32", "f64", "f16x2")
)


def warp_collective(scope: Scope, place: Place) -> list[str]:
    kind, recipe = scope.dice.pick(UNDER_ANY_MASK + (UNDER_FULL_MASK if place.mask == FULL_WARP else ()))
    lines = [f"__syncwarp({place.mask});"] if scope.dice.chance(15) else []
    return lines + assign(scope, place, kind, fill_in(scope, recipe.replace("MASK", place.mask)))


def block_collective(scope: Scope, place: Place) -> list[str]:
    return assign(scope, place, "u32", fill_in(scope, "__syncthreads_{count;count;and;or}($bool)"))
