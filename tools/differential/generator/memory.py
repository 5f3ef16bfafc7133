"""Statements that use arrays and atomics, without races."""

from .assignments import assign
from .expressions import expression, fill_in
from .place import Place
from .scope import Scope

# Each statement uses one operation on cells of its own, so the order in which threads arrive does not matter.
# atomicSub is left out: CUDA negates its operand as an int, which is undefined for INT_MIN.
ATOMICS = (
    *((operation, "u32") for operation in ("Add", "Min", "Max", "And", "Or", "Xor", "Inc", "Dec")),
    *((operation, "u64") for operation in ("Add", "Min", "Max", "And", "Or", "Xor")),
    *((operation, kind) for operation in ("Min", "Max") for kind in ("s32", "s64")),
)


def own_array_access(scope: Scope, place: Place) -> list[str]:
    kind = scope.array_type
    array = scope.own_array()
    lines = []
    if scope.dice.chance(35):  # the compiler cannot know this pointer's memory space
        pointer = scope.new_name("pointer")
        lines.append(fill_in(scope, f"{kind}* const {pointer} = hidden($bool ? {array} : {scope.own_array()});", 0))
        array = pointer
    lines.append(fill_in(scope, f"{array}[{{$u32 % 8;@u32 % 4 + {{0..4}}}}] = @{kind};"))
    return lines + assign(scope, place, kind, fill_in(scope, f"{array}[{{$u32 % 8;@u32 % 4 + {{0..4}}}}]", 0))


def table_read(scope: Scope, place: Place) -> list[str]:
    return assign(scope, place, scope.array_type, fill_in(scope, f"{scope.shared_table()}[@u32 % kBlock]"))


def table_rewrite(scope: Scope, place: Place) -> list[str]:
    write = f"{scope.shared_table()}[threadIdx.x ^ {scope.dice.below(64)}] = {expression(scope, scope.array_type)};"
    return ["__syncthreads();", write, "__syncthreads();", *table_read(scope, place)]


def atomic_call(scope: Scope, operation: str, kind: str, cell: str, suffix: str) -> str:
    # Counting up or down to a limit only commutes if all threads have the same limit.
    value = "{1..40}u" if operation in ("Inc", "Dec") else f"@{kind}"
    return fill_in(scope, f"{{;if ($bool) }}atomic{operation}{suffix}({cell}, {value});")


def global_atomic(scope: Scope, place: Place) -> list[str]:
    operation, kind = scope.dice.pick(ATOMICS)
    index = "{$u32 % kThreads;$u32 % 16;blockIdx.x;0}"
    cell = f"reinterpret_cast<{kind}*>(&results[{scope.new_row()} * kThreads + {index}])"
    return [atomic_call(scope, operation, kind, cell, "{;;_system}")]


def shared_atomic(scope: Scope, place: Place) -> list[str]:
    operation, kind = scope.dice.pick(ATOMICS)
    cells = scope.new_name("cells")
    return [
        f"__shared__ {kind} {cells}[kBlock];",
        f"{cells}[threadIdx.x] = {expression(scope, kind, 0)};",
        "__syncthreads();",
        atomic_call(scope, operation, kind, f"&{cells}[{{$u32 % kBlock;$u32 % 8;blockIdx.x}}]", "{;_block}"),
        "__syncthreads();",
        *assign(scope, place, kind, f"{cells}[threadIdx.x]"),
    ]
