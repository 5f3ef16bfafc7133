"""Calls that stay calls: to a new random function, which may call itself, or through a pointer."""

from .assignments import assign
from .control import Body
from .expressions import expression, fill_in
from .place import Place, indented
from .scope import Scope


def write_function(scope: Scope, kind: str, recursive: bool, body: Body) -> str:
    """Its parameters are the first variables of their types. It returns a mix of all that it assigns."""
    parameters = {"u32_0": "u32", f"{kind}_1": kind}
    for name in parameters:
        scope.declarations[name] = []
    scope.assigned += parameters
    lines = body(scope, Place(depth=1))
    if recursive:
        again = fill_in(scope, f"{scope.name}(inputs, levels - 1, $u32, ${kind})")
        lines += [f"  if (levels > 0) u32_0 ^= {again} >> 7;", *body(scope, Place(depth=2))]
    result = "0"
    for name in scope.assigned:
        result = f"mix({result}, bits({name}))"
    head = f"__device__ __noinline__ u64 {scope.name}(const Inputs* inputs, u32 levels, u32 u32_0, {kind} {kind}_1) {{"
    return "\n".join([head, *indented(scope.opening_lines()), *lines, f"  return {result};", "}"])


def direct_call(scope: Scope, place: Place, body: Body) -> list[str]:
    callee = Scope(scope.dice, scope.new_name(f"{scope.name}_function"), is_kernel=False)
    kind, recursive = callee.types[0], scope.dice.chance(35)
    scope.functions.append(write_function(callee, kind, recursive, body))
    levels = f"{expression(scope, 'u32', 0)} % 4" if recursive else "0"
    return assign(scope, place, "u64", fill_in(scope, f"{callee.name}(inputs, {levels}, $u32, ${kind})", 0))


def indirect_call(scope: Scope, place: Place) -> list[str]:
    """All kernels share a few targets, as the compiler must allow for every function whose address is taken."""
    return assign(scope, place, "u32", fill_in(scope, "operations[{$u32;$u32;blockIdx.x} % kOperations]($u32, @u32)"))
