"""Puts kernels together, and a whole program around them."""

from pathlib import Path

from .control import early_return
from .dice import WORD, Dice
from .place import FULL_WARP, Place, indented
from .scope import Scope
from .statements import statement

CUDA_FOLDER = Path(__file__).resolve().parents[1] / "cuda"
SUPPORT_FILES = ("types.cuh", "integers.cuh", "floats.cuh", "warps.cuh", "inputs.cuh", "host.cuh")
STATEMENTS = 12  # at the top level of a kernel


def write_kernel(scope: Scope) -> str:
    place = Place(whole_block=True, mask=FULL_WARP)
    return_at = scope.dice.between(STATEMENTS // 2, 2 * STATEMENTS)  # mostly past the end, which is never
    lines: list[str] = []
    for index in range(STATEMENTS):
        if index == return_at:
            leaving, place = early_return(scope, place)
            lines += leaving
        lines += statement(scope, place)
    total = "0"
    for name in scope.assigned:
        total = f"mix({total}, bits({name}))"
    lines.append(f"RECORD({scope.new_row()}, u64({total}));")
    kernel = [f"KERNEL({scope.name}) {{", *indented(scope.opening_lines() + lines), "}"]
    return "\n\n".join([*scope.functions, "\n".join(kernel)])


def write_program(seed: int, count: int) -> str:
    if not 0 <= seed < WORD:
        raise ValueError("the seed must be from 0 to 2^64 - 1")
    if count < 1:
        raise ValueError("the count must be at least 1")
    # Dice of its own make a kernel the same however many others there are.
    scopes = [Scope(Dice(seed, number), f"kernel_{number}", is_kernel=True) for number in range(count)]
    parts = [f"// Written by tools/differential/generate {seed} {count}"]
    parts += [(CUDA_FOLDER / file).read_text(encoding="utf-8").rstrip() for file in SUPPORT_FILES]
    parts += [write_kernel(scope) for scope in scopes]
    table = "".join(f"    {{{scope.name}, {scope.rows}}},\n" for scope in scopes)
    parts.append(f"const std::vector<Test> kTests = {{\n{table}}};")
    parts.append(f"int main(int argc, char** argv) {{ return run_tests(kTests, {seed}ull, argc, argv); }}")
    return "\n\n".join(parts) + "\n"
