"""Statements that compute a value in one thread."""

from .expressions import expression, fill_in
from .place import Place
from .scope import Scope


def assign(scope: Scope, place: Place, kind: str, value: str) -> list[str]:
    """Recording most values at once shows where two runs first part ways, and keeps them from being lost."""
    name = scope.target(kind)
    lines = [f"{name} = {value};"]
    # A branch without a store can become predicated instructions, so some are left without.
    if scope.is_kernel and (place.depth == 0 or scope.dice.chance(60)):
        lines.append(f"RECORD({scope.new_row()}, {name});")
    return lines


def calculation(scope: Scope, place: Place) -> list[str]:
    kind = scope.dice.pick(scope.types)
    return assign(scope, place, kind, expression(scope, kind, scope.dice.pick((1, 2, 2, 3))))


def uniform_calculation(scope: Scope, place: Place) -> list[str]:
    """Work for the uniform datapath. Using the result with a thread's own value keeps it in a uniform register."""
    kind = scope.dice.pick(("u32", "u32", "u32", "s32", "u64", "u64", "s64", "bool"))
    name = scope.target(kind, uniform=True)
    value = expression(scope, kind, 3, uniform=True)
    use = fill_in(scope, f"${kind} {{^;!=}} {name}" if kind == "bool" else f"${kind} ^ {name}", 0)
    return [f"{name} = {value};", *assign(scope, place, kind, use)]


def many_conditions(scope: Scope, place: Place) -> list[str]:
    """Keeps many predicates alive across another calculation."""
    names = [scope.new_name("holds") for _ in range(scope.dice.between(3, 9))]
    if scope.dice.chance(40):
        word = scope.variable("u32")  # single bits of one byte can all be moved to predicates at once
        first = 8 * scope.dice.below(3)
        lines = [f"const bool {name} = {word} & {1 << first + bit};" for bit, name in enumerate(names)]
    else:
        lines = [f"const bool {name} = {expression(scope, 'bool', 1)};" for name in names]
    lines += calculation(scope, place)
    total = scope.target("u32")
    for name in names + names[:3]:
        other = scope.dice.pick(names)
        lines.append(fill_in(scope, f"if ({name}{{;; && !{other}; != {other}}}) {total} {{+;^;-}}= @u32;", 0))
    return lines + assign(scope, place, "u32", total)
