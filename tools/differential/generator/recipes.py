"""Reads the recipes for expressions from the text files in ../recipes.

`[u32]` starts the recipes that give a u32, one on each line. `[u32 literal]` lists its constants, and `[u32 modifier]`
the cheap changes to an operand, `$it`, that a machine instruction can often make for free. In a recipe:

    $f32      is any expression of that type, but never a bare constant, which the compiler would fold away
    @f32      is the same, or a constant, or a value that the whole block shares
    {a;b;}    is one of a, b and nothing; these may be nested
    {1..31}   is one of those numbers

A recipe must be defined for all operands, and must never let the sign or the payload of a NaN show.
"""

import re
from pathlib import Path

from .dice import Dice

FOLDER = Path(__file__).resolve().parents[1] / "recipes"
FILES = ("integers.txt", "conditions.txt", "floats.txt", "halves.txt")
INNERMOST_CHOICE = re.compile(r"\{([^{}]*)\}")
NUMBER_RANGE = re.compile(r"(-?\d+)\.\.(-?\d+)")


def read_recipes() -> dict[str, list[str]]:
    sections: dict[str, list[str]] = {}
    for file in FILES:
        section: list[str] = []
        for line in (FOLDER / file).read_text(encoding="utf-8").splitlines():
            if line.startswith("["):
                section = sections.setdefault(line.strip("[]"), [])
            elif line and not line.startswith("#"):
                section.append(line)
    return sections


RECIPES = read_recipes()


def make_choices(recipe: str, dice: Dice) -> str:
    """Replaces every pair of braces with one of its alternatives."""

    def choose(braces: re.Match[str]) -> str:
        if numbers := NUMBER_RANGE.fullmatch(braces[1]):
            return str(dice.between(int(numbers[1]), int(numbers[2])))
        alternatives: list[str] = braces[1].split(";")
        return dice.pick(alternatives)

    while INNERMOST_CHOICE.search(recipe):
        recipe = INNERMOST_CHOICE.sub(choose, recipe)
    return recipe
