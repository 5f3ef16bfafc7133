"""Branches, loops and jumps. Every loop ends after a few rounds.

Where lanes part, either a vote tells each side who is with it and nobody may jump away, or the lanes are free to
jump and may not work together.
"""

from collections.abc import Callable
from dataclasses import replace

from .expressions import expression, fill_in
from .place import Place
from .scope import Scope

Body = Callable[[Scope, Place], list[str]]  # writes the indented statements inside a pair of braces


def free_inside(place: Place) -> Place:
    return replace(place, depth=place.depth + 1, whole_block=False, mask="")


def masked_inside(place: Place, mask: str) -> Place:
    return Place(depth=place.depth + 1, mask=mask)


def if_else(scope: Scope, condition: str, sides: tuple[Place, Place], body: Body) -> list[str]:
    lines = [f"if ({condition}) {{", *body(scope, sides[0])]
    if scope.dice.chance(60):
        lines += ["} else {", *body(scope, sides[1])]
    return [*lines, "}"]


def branch(scope: Scope, place: Place, body: Body) -> list[str]:
    if scope.dice.chance(25):  # the threads stay together
        inside = replace(place, depth=place.depth + 1)
        return if_else(scope, expression(scope, "bool", uniform=True), (inside, inside), body)
    condition = expression(scope, "bool")
    if not place.mask or scope.dice.chance(50):
        return if_else(scope, condition, (free_inside(place), free_inside(place)), body)
    taken, mask = scope.new_name("taken"), scope.new_name("mask")
    sides = masked_inside(place, mask), masked_inside(place, f"({place.mask} & ~{mask})")
    return [
        f"const bool {taken} = {condition};",
        f"[[maybe_unused]] const u32 {mask} = __ballot_sync({place.mask}, {taken});",
        *if_else(scope, taken, sides, body),
    ]


def loop(scope: Scope, place: Place, body: Body) -> list[str]:
    dice = scope.dice
    counter, rounds = scope.new_name("round"), scope.new_name("rounds")
    uniform = dice.chance(35)
    lines = [f"const u32 {rounds} = {expression(scope, 'u32', dice.below(2), uniform)} % {dice.between(3, 7)};"]
    # Unrolling multiplies the time to compile, so only a few loops get it.
    lines.append(f"#pragma unroll {2 if place.depth > 0 and dice.chance(20) else 1}")
    header = f"for (u32 {counter} = 0; {counter} < {rounds}; ++{counter}) {{"
    progress = f"  {scope.target('u32', uniform and place.whole_block)} += {counter};"
    if uniform and place.mask:
        inside = replace(place, depth=place.depth + 1, may_break=False)
        return [*lines, header, progress, *body(scope, inside), "}"]
    if not place.mask or dice.chance(65):
        inside = replace(free_inside(place), may_break=True)
        leave = jump(scope, inside) if dice.chance(70) else []
        before, after = body(scope, inside), body(scope, inside) if leave else []
        return [*lines, header, progress, *before, *(f"  {line}" for line in leave), *after, "}"]
    mask = scope.new_name("mask")
    return [
        *lines,
        f"for (u32 {counter} = 0, {mask} = {place.mask};; ++{counter}) {{",
        f"  {mask} = __ballot_sync({mask}, {counter} < {rounds});",
        f"  if ({counter} >= {rounds}) break;",
        progress,
        *body(scope, masked_inside(place, mask)),
        "}",
    ]


def switch(scope: Scope, place: Place, body: Body) -> list[str]:
    """Its cases are dense, so that the compiler makes a table of jumps."""
    dice = scope.dice
    cases, choice = dice.between(6, 13), scope.new_name("choice")
    value = expression(scope, "u32", dice.below(2), uniform=dice.chance(25))
    lines = [f"const u32 {choice} = hidden({value} % {cases + 1});"]
    masked = bool(place.mask) and dice.chance(30)
    inside = replace(free_inside(place), may_break=False)
    if masked:
        inside = masked_inside(place, scope.new_name("mask"))
        lines.append(f"[[maybe_unused]] const u32 {inside.mask} = __match_any_sync({place.mask}, {choice});")
    lines.append(f"switch ({choice}) {{")
    for case in range(cases):
        lines += [f"case {case}: {{", *body(scope, replace(inside, depth=inside.depth + 1))]
        # Falling through would bring lanes with different masks together; it is kept for free lanes.
        lines.append("}" if not masked and dice.chance(15) else "} break;")
    return [*lines, "}"]


def jump(scope: Scope, place: Place) -> list[str]:
    ways = ["break", "continue"] * place.may_break + ["return"] * place.may_return
    return [fill_in(scope, f"if ($bool && $bool) {scope.dice.pick(ways)};")]


def early_return(scope: Scope, place: Place) -> tuple[list[str], Place]:
    """Some threads leave the kernel. Also returns what the others may do from here on."""
    if scope.dice.chance(50):
        rest = Place(may_return=True)
        return jump(scope, rest), rest
    leaves, mask = scope.new_name("leaves"), scope.new_name("mask")
    lines = [
        fill_in(scope, f"const bool {leaves} = $bool && $bool;"),
        f"[[maybe_unused]] const u32 {mask} = __ballot_sync({place.mask}, !{leaves});",
        f"if ({leaves}) return;",
    ]
    return lines, Place(mask=mask)
