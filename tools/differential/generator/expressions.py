"""Builds expressions from the recipes. None has a side effect, so the order of evaluation never matters."""

import re

from .recipes import RECIPES, make_choices
from .scope import Scope

OPERAND = re.compile(r"([$@])(\w+)")
THREAD_NUMBERS = ("thread", "threadIdx.x", "lane()", "lanes_below()")


def expression(scope: Scope, kind: str, depth: int = 2, uniform: bool = False) -> str:
    """Recipes nested up to `depth` deep. If `uniform`, all threads of a block get the same value."""
    if depth == 0:
        return uniform_leaf(scope, kind) if uniform else leaf(scope, kind)
    return f"{kind}({fill_in(scope, scope.dice.pick(RECIPES[kind]), depth - 1, uniform)})"


def fill_in(scope: Scope, recipe: str, depth: int = 1, uniform: bool = False) -> str:
    """Makes the recipe's choices and gives it operands."""

    def replace(mark: re.Match[str]) -> str:
        sign, kind = mark.groups()
        if sign == "@" and scope.dice.chance(30):
            return f"{kind}({make_choices(scope.dice.pick(RECIPES[f'{kind} literal']), scope.dice)})"
        return operand(scope, kind, depth, uniform or scope.dice.chance(35 if sign == "@" else 4))

    return OPERAND.sub(replace, make_choices(recipe, scope.dice))


def operand(scope: Scope, kind: str, depth: int, uniform: bool) -> str:
    # Most operands are plain, as a long chain tends to end in 0 or NaN whatever happened on the way.
    text = expression(scope, kind, depth if scope.dice.chance(35) else 0, uniform)
    modifiers = RECIPES.get(f"{kind} modifier")
    if modifiers and scope.dice.chance(30):
        return f"{kind}({make_choices(scope.dice.pick(modifiers), scope.dice).replace('$it', text)})"
    return text


def leaf(scope: Scope, kind: str) -> str:
    dice = scope.dice
    if kind == "u32" and dice.chance(6):
        return dice.pick(THREAD_NUMBERS)
    if kind != "bool" and dice.chance(12):
        index = scope.variable("u32")
        column = f"inputs->of_{kind}[{index} % kInputs]"
        return dice.pick((scope.input(kind), column, f"__ldg(&{column})" if kind != "u128" else column))
    if kind != "bool" and dice.chance(3):
        return f"constants.of_{kind}[{scope.variable('u32')} % kConstants]"
    return scope.variable(kind)


def uniform_leaf(scope: Scope, kind: str) -> str:
    dice = scope.dice
    if kind == "u32" and dice.chance(20):
        return dice.pick(("blockIdx.x", "blockIdx.x", "gridDim.x", "blockDim.x"))
    if kind != "bool" and dice.chance(15):
        index = dice.pick(("blockIdx.x", scope.uniform_variable("u32")))
        if scope.is_kernel and dice.chance(30):
            return f"parameters.of_{kind}[{index} % kParameters]"
        return f"constants.of_{kind}[{index} % kConstants + {dice.below(8)}]"
    return scope.uniform_variable(kind) if dice.chance(40) else scope.uniform_input(kind)
