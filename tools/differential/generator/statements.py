"""Chooses among the statements that are legal at a place."""

from collections.abc import Callable
from functools import partial

from . import assignments, calls, collectives, control, memory
from .place import FULL_WARP, Place, indented
from .scope import Scope

Writer = Callable[[Scope, Place], list[str]]
DEEPEST = 2  # nesting of branches and loops


def legal_statements(scope: Scope, place: Place) -> dict[Writer, int]:
    """Each with how often it is chosen."""
    weights: dict[Writer, int] = {assignments.calculation: 60}
    if place.depth == 0:
        weights[assignments.many_conditions] = 3
        weights[partial(control.switch, body=body)] = 2
    if place.depth < DEEPEST:
        weights[partial(control.branch, body=body)] = 7
        weights[partial(control.loop, body=body)] = 5
    if scope.is_kernel:
        weights[memory.own_array_access] = 3
        weights[memory.table_read] = 1
        weights[memory.global_atomic] = 2
        weights[partial(calls.direct_call, body=body)] = 1
        weights[calls.indirect_call] = 1
    if place.mask:
        weights[collectives.warp_collective] = 7 if place.mask == FULL_WARP else 35
    if place.whole_block:
        weights[assignments.uniform_calculation] = 14
        weights[collectives.block_collective] = 2
        weights[memory.table_rewrite] = 2
        weights[memory.shared_atomic] = 2
    if place.may_break or place.may_return:
        weights[control.jump] = 8
    return weights


def statement(scope: Scope, place: Place) -> list[str]:
    return scope.dice.pick_weighted(legal_statements(scope, place))(scope, place)


def body(scope: Scope, place: Place) -> list[str]:
    count = scope.dice.between(1, 2) if place.depth < DEEPEST else 1
    return indented([line for _ in range(count) for line in statement(scope, place)])
