"""What one kernel or function has: variables, arrays and rows of results. Each is declared only if it gets used."""

from .dice import Dice

# How often each type is computed. The names are those of cuda/types.cuh.
TYPE_WEIGHTS = {
    **{"u8": 1, "s8": 1, "u16": 2, "s16": 2, "u32": 14, "s32": 7, "u64": 7, "s64": 3, "u128": 1},
    **{"bool": 4, "f32": 9, "f64": 4, "f16": 2, "f16x2": 5, "bf16": 1, "bf16x2": 3},
}
ARRAY_TYPES = ("u8", "s8", "u16", "s16", "u32", "u32", "u64", "u128", "f32", "f64", "f16x2")
VARIABLES_OF_A_TYPE = 3
CONDITIONS = 10  # more than the seven predicate registers, so that some must be kept elsewhere
OWN_ARRAYS = ("local_array", "own_shared", "own_global")  # of eight elements that no other thread touches


class Scope:
    def __init__(self, dice: Dice, name: str, is_kernel: bool) -> None:
        self.dice = dice
        self.name = name
        self.is_kernel = is_kernel
        self.declarations: dict[str, list[str]] = {}  # by the name that they declare
        self.assigned: list[str] = []
        self.functions: list[str] = []  # the text of those that it calls
        self.rows = 0
        self.names_made = 0
        # Staying with a few types makes later statements use the results of earlier ones.
        self.types = [dice.pick_weighted(TYPE_WEIGHTS) for _ in range(5)]
        self.array_type = dice.pick(ARRAY_TYPES)

    def new_name(self, stem: str) -> str:
        self.names_made += 1
        return f"{stem}_{self.names_made}"

    def new_row(self) -> int:
        """A row of the results has a place for each thread."""
        self.rows += 1
        return self.rows - 1

    def input(self, kind: str) -> str:
        """A value from global memory that differs from thread to thread."""
        if kind == "bool":
            return f"{self.input('s32')} < {self.input('s32')}"
        return f"inputs->of_{kind}[thread + {self.dice.below(8)} * kThreads]"

    def uniform_input(self, kind: str) -> str:
        """A value that is the same for all threads."""
        if kind == "bool":
            return f"({self.uniform_input('s32')} < {self.uniform_input('s32')})"
        source = "parameters" if self.is_kernel and self.dice.chance(60) else "constants"
        return f"{source}.of_{kind}[{self.dice.below(8)}]"

    def variable(self, kind: str) -> str:
        name = f"{kind}_{self.dice.below(CONDITIONS if kind == 'bool' else VARIABLES_OF_A_TYPE)}"
        if name not in self.declarations:
            self.declarations[name] = [f"{kind} {name} = {self.input(kind)};"]
        return name

    def uniform_variable(self, kind: str) -> str:
        """All threads of a block always agree on its value."""
        name = f"uniform_{kind}_{self.dice.below(2)}"
        if name not in self.declarations:
            self.declarations[name] = [f"{kind} {name} = {self.uniform_input(kind)};"]
        return name

    def target(self, kind: str, uniform: bool = False) -> str:
        """A variable to assign. Its last value becomes a result."""
        name = self.uniform_variable(kind) if uniform else self.variable(kind)
        if name not in self.assigned:
            self.assigned.append(name)
        return name

    def own_array(self) -> str:
        name, kind = self.dice.pick(OWN_ARRAYS), self.array_type
        storage = {
            "local_array": [f"{kind} local_array[8];"],
            "own_shared": [
                f"__shared__ {kind} all_shared[kBlock][8];",
                f"{kind}* const own_shared = all_shared[threadIdx.x];",
            ],
            "own_global": [f"{kind}* const own_global = scratch.of_{kind} + thread * 8;"],
        }
        fill = f"for (int i = 0; i < 8; ++i) {name}[i] = inputs->of_{kind}[thread * 8 + i];"
        self.declarations[name] = [*storage[name], fill]
        return name

    def shared_table(self) -> str:
        """Any thread may read any element at any time, so it is only written between two barriers."""
        self.declarations["table"] = [
            f"__shared__ {self.array_type} table[kBlock];",
            f"table[threadIdx.x] = inputs->of_{self.array_type}[thread];",
            "__syncthreads();",
        ]
        return "table"

    def opening_lines(self) -> list[str]:
        lines = [line for declaration in self.declarations.values() for line in declaration]
        return ["const u32 thread = blockIdx.x * kBlock + threadIdx.x;", *lines]
