"""Goes past each limit of docs/limits.md with 1 GB of address space: limits_test.py WARPSIM [TEST...]."""

import lzma
import os
import resource
import struct
import subprocess
import sys
import tempfile
import unittest
import zipfile
import zlib
from pathlib import Path

WARPSIM = Path(sys.argv.pop(1)).resolve()
MEMORY_CAP = 10**9
HANG_SECONDS = 60  # of CPU time
MIB = 1 << 20

PTX = ".version 8.0\n.target sm_70\n.address_size 64\n"
IDLE = PTX + ".entry k() { ret; }"
LAUNCH = "ptx = 'k.ptx'\n{}\n[[launch]]\nkernel = 'k'\ngrid = 1\nblock = 32\n"
KERNEL_HEADER = "-kernel name = k\n-grid dim = ({},1,1)\n-block dim = (32,1,1)\n-accelsim tracer version = 3\n"


def cap() -> None:
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP))
    resource.setrlimit(resource.RLIMIT_CPU, (HANG_SECONDS, HANG_SECONDS))


def xz_of_many(piece: bytes, count: int) -> bytes:
    return lzma.compress(piece, preset=0) * count


class Capped(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.write("k.ptx", IDLE)
        self.write("k.toml", LAUNCH.format(""))

    def write(self, name: str, content: str | bytes, size: int = 0) -> str:
        """A file, lengthened to `size` without using the disk."""
        (self.folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        if size:
            os.truncate(self.folder / name, size)
        return name

    def expect(self, status: int, message: str, *words: str) -> int:
        """Returns the peak of resident memory, in bytes."""
        with subprocess.Popen(
            [WARPSIM, *words], cwd=self.folder, preexec_fn=cap, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
        ) as process:
            said = process.stderr.read().decode()
            _, ending, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(ending)
        self.assertEqual(process.returncode, status, said[:500])
        self.assertRegex(said, message)
        self.assertLess(len(said), 1000, "a message should not quote a whole file")
        return usage.ru_maxrss * 1024

    def refuses(self, message: str, name: str, content: str | bytes, size: int = 0) -> None:
        self.expect(2, message, "run", self.write(name, content, size))


class TomlFiles(Capped):
    def test_size_values_and_nesting(self) -> None:
        for command in (["run"], ["sweep"], ["config", "show"]):
            self.expect(2, "limit", *command, self.write("big.toml", "#" * 8192, 16 * MIB + 1))
            self.expect(2, "1000000|1,000,000", *command, self.write("many.toml", "a = [" + "1," * 8_000_000 + "]"))
            for deep in (
                "a = " + "[" * 100_000,
                "a = " + "{a=" * 100_000,
                "a." * 100_000 + "a = 1",
                "[" + "a." * 100_000 + "a]",
            ):
                self.expect(2, "deep.toml:1.*(deep|nest)", *command, self.write("deep.toml", deep))

    def test_chain_of_bases(self) -> None:
        for link in range(40):
            self.write(f"{link}.toml", f"base = '{link + 1}.toml'")
        self.expect(2, "32", "config", "show", "0.toml")
        self.expect(2, "loop.toml", "config", "show", self.write("loop.toml", "base = 'loop.toml'"))

    def test_buffers_launches_and_streams(self) -> None:
        self.refuses(
            "dram.size", "a.toml", LAUNCH.format("buffers.x = {type = 'f32', count = 100_000_000_000, init = 1}")
        )
        self.refuses("a.toml:2", "a.toml", LAUNCH.format("buffers.x = {type = 'f64', count = 0x7fffffffffffffff}"))
        self.refuses("10000000", "a.toml", LAUNCH.format("") + "repeat = 10_000_001")
        self.refuses("1024", "a.toml", LAUNCH.format("") + "stream = 1025")

    def test_files_of_elements(self) -> None:
        launch = LAUNCH.format("buffers.x = {type = 'f32', init = '%s'}")
        self.refuses("limit", "a.toml", launch % self.write("x.csv", "1\n", 256 * MIB + 1))
        self.refuses("10000000", "a.toml", launch % self.write("x.csv", "1," * 10_000_000 + "1"))
        with zipfile.ZipFile(self.folder / "x.npz", "w") as archive:
            for number in range(10_001):
                archive.writestr(f"{number}.npy", "")
        self.refuses("10000", "a.toml", launch % "x.npz")

    def test_sweep_points(self) -> None:
        axes = "workloads = ['k.toml']\n[axes]\n'sm.clock_mhz' = {from = 100, to = 4000, step = %s}\n"
        self.expect(2, "100,?000", "sweep", self.write("s.toml", axes % "1e-9"))
        self.expect(
            2, "100,?000", "sweep", self.write("s.toml", axes % 1 + "'dram.latency' = {from = 400, to = 900, step = 1}")
        )


class Ptx(Capped):
    def refuses_ptx(self, message: str, text: str, size: int = 0) -> None:
        self.write("k.ptx", PTX + text, size)
        self.expect(2, message, "run", "k.toml")

    def test_size_and_nesting(self) -> None:
        self.refuses_ptx("limit", "", 256 * MIB + 1)
        self.refuses_ptx("256 deep", ".entry k() {" + "{" * 100_000 + "}" * 100_001)
        self.refuses_ptx("256 deep", ".global .u32 x = " + "(" * 100_000 + "1;")
        self.refuses_ptx("256 deep", ".global .u32 x = " + "-" * 100_000 + "1;")
        self.refuses_ptx("256 deep", ".global .u32 x = " + "0 ? 0 : " * 100_000 + "1;")

    def test_statements(self) -> None:
        self.refuses_ptx("4000000", ".entry k() {" + "ret;" * 5_000_000 + "}")

    def test_variables(self) -> None:
        entry = " .entry k() { .reg .b64 r; %s mov.u64 r, x; st.u8 [r], 1; ret; }"
        self.refuses_ptx("limited", ".global .b16 x[1099511627776];")
        self.refuses_ptx("initial", ".global .b8 x[2][2000000000] = {{1}, {2}};")
        self.refuses_ptx("initial", "".join(f".global .b8 x{n}[2][100000000] = {{{{1}}, {{2}}}};" for n in range(50)))
        self.refuses_ptx("constant", ".const .b8 x[4000000000];" + entry % "")
        self.refuses_ptx("local", entry % ".local .b8 x[4000000000];")
        self.refuses_ptx("shared", entry % ".shared .b8 x[4000000000];")

    def test_registers_that_are_only_declared_cost_nothing(self) -> None:
        self.write("k.ptx", PTX + ".entry k() { .reg .b64 %r<4000000000>; mov.b64 %r3999999999, 1; ret; }")
        self.expect(0, "^$", "run", "k.toml")

    def test_endless_recursion_is_a_fault(self) -> None:
        self.write("k.ptx", PTX + ".func f() { call f; ret; } .entry k() { call f; ret; }")
        self.expect(1, "stack", "run", "k.toml")
        self.expect(1, "stack", "run", "k.toml", "--functional")

    def test_calls_that_branch_or_chain_are_not_expanded(self) -> None:
        for count, calls in ((60, 2), (2000, 1)):
            chain = "".join(f".func f{n + 1}() {{ {f'call f{n};' * calls} ret; }}\n" for n in range(count))
            self.write("k.ptx", PTX + ".func f0() { ret; }" + chain + f".entry k() {{ call f{count}; ret; }}")
            self.expect(1, "10000 cycles", "run", "k.toml", "--max-cycles", "10000")

    def test_budgets_stop_a_runaway_kernel(self) -> None:
        self.write(
            "k.ptx",
            PTX + ".entry k() { .reg .b64 r; .reg .pred p; mov.b64 r, 1; "
            "again: add.u64 r, r, 2; setp.ne.u64 p, r, 0; @p bra again; ret; }",
        )
        self.expect(1, "100000 cycles", "run", "k.toml", "--max-cycles", "100000")
        self.expect(1, "--max-seconds", "run", "k.toml", "--max-seconds", "0.1")
        self.expect(1, "--max-seconds", "run", "k.toml", "--max-seconds", "0.1", "--functional")


class Traces(Capped):
    def test_hand_written(self) -> None:
        doubling = "".join(f"let a{n + 1} = a{n} + a{n}\n" for n in range(100))
        self.refuses("limit", "a.wtrace", "kernel k {}\n" * 1000, 64 * MIB + 1)
        self.refuses("64", "a.wtrace", "kernel k {" + "if 1 {" * 100_000)
        self.refuses("64", "a.wtrace", "let a = " + "(" * 100_000)
        self.refuses("4096", "a.wtrace", "kernel k { let a0 = lane\n" + doubling)
        self.refuses("1000000 instructions", "a.wtrace", "kernel k {\n" + "nop\n" * 1_000_001 + "}")
        self.refuses("1000000000", "a.wtrace", "kernel k { repeat 100000 { repeat 100000 { nop } } }")
        self.refuses("no instruction", "a.wtrace", "kernel k { repeat 1000000000 { if 0 { nop } } }")

    def test_a_recorded_wait_in_dead_code_does_not_hang(self) -> None:
        recording = (Path(__file__).parent.parent / "sim/traces/fixtures/v1-relay.wtrace").read_text()
        self.refuses("cannot reach", "a.wtrace", recording.replace("mad.wide.u32 %rd1, %r0, 128, %rd0;", "ret;"))

    def test_decompression(self) -> None:
        self.refuses("line", "a.traceg.xz", xz_of_many(b"-" * MIB, 4096))
        self.refuses("blank", "a.traceg.xz", xz_of_many(b"\n" * MIB, 4096))
        huge_window = bytearray(lzma.compress(b"-kernel name = k\n", preset=0))
        huge_window[16] = 40  # the dictionary's size, in the block's header
        huge_window[20:24] = struct.pack("<I", zlib.crc32(huge_window[12:20]))
        self.refuses("256 MiB", "a.traceg.xz", bytes(huge_window))
        self.refuses(
            "256 MiB", "a.wtz", b"\x89WTZ\r\n\x1a\n" + struct.pack("<IBII", 1, 3, 100, 0xFFFFFFFF) + bytes(104)
        )

    def test_accelsim_instructions_and_open_blocks(self) -> None:
        lines = "".join(f"0 0 0 0 {16 * n:x} ffffffff 0 NOP 0 0\n" for n in range(524_289))
        self.refuses("524288", "a.trace", KERNEL_HEADER.format(1) + lines)
        lines = "".join(f"{n} 0 0 0 0 ffffffff 0 NOP 0 0\n" for n in range(10_000))
        self.refuses("8192", "a.trace", KERNEL_HEADER.format(10_000) + lines)

    def test_accelsim_barrier_operations(self) -> None:
        on_32_mbarriers = b"0 0 0 0 0 ffffffff 0 SYNCS.ARRIVE.TRANS64.A1T0 0 4 1 0x400 8 0 0 Val\n"
        trace = lzma.compress(KERNEL_HEADER.format(1).encode()) + xz_of_many(on_32_mbarriers * 1024, 512)
        self.refuses("16777216", "a.trace.xz", trace)


class LongWarps(Capped):
    """Apart from the others, since a child's peak of memory starts at that of this process."""

    def test_memory_stays_flat_when_a_warp_gets_ten_times_longer(self) -> None:
        def peaks(thousands: int) -> list[int]:
            head = KERNEL_HEADER.format(1) + f"#BEGIN_TB\nthread block = 0,0,0\nwarp = 0\ninsts = {thousands * 1000}\n"
            loads = "".join(
                f"0 0000000f 1 R2 LDG.E 1 R4 4 0 0x{n * 4:x} 0x{n * n % 977 * 4:x} 0x0 0x80\n" for n in range(1000)
            )
            self.write(
                "a.traceg.xz",
                xz_of_many(head.encode(), 1) + xz_of_many(loads.encode(), thousands) + xz_of_many(b"#END_TB\n", 1),
            )
            return [
                self.expect(0, "^$", "record", "a.traceg.xz", "-o", "a.wtz"),
                self.expect(0, "^$", "run", "a.wtz", "--threads", "1"),
            ]

        for short, long in zip(peaks(50), peaks(500), strict=True):
            self.assertLess(long, short + 8 * MIB)


class Profiles(Capped):
    def test_size(self) -> None:
        self.expect(2, "limit", "validate", "k.toml", "--against", self.write("a.csv", "ID", 256 * MIB + 1))
        self.expect(
            2,
            "4000000",
            "validate",
            "k.toml",
            "--against",
            self.write("a.csv", "ID,Kernel Name\n" + "1,\n" * 4_000_000),
        )


class EndlessFiles(Capped):
    def test_a_device_in_place_of_a_file(self) -> None:
        for words in (
            ["run"],
            ["run", "k.toml", "--gpu"],
            ["sweep"],
            ["info"],
            ["lower"],
            ["validate", "k.toml", "--against"],
        ):
            self.expect(2, "/dev/zero", *words, "/dev/zero")
        self.refuses("/dev/zero", "a.toml", LAUNCH.format("buffers.x = {type = 'u8', count = 8, init = '/dev/zero'}"))


if __name__ == "__main__":
    unittest.main()
