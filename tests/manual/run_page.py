"""Follows a page of the manual in a copy of the source tree's top folder: run_page.py WARPSIM PAGE.

A `toml` block whose first line is `# NAME.toml` is saved under that name. Each `sh` block, and the commands after `$ `
in each `console` block, must succeed. So must each `python` block whose modules are installed. A page that needs a
compiler that is missing ends as skipped.
"""

import importlib.util
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
PROMPTED = re.compile(r"^\$ ((?:.*\\\n)*.*\n)", re.MULTILINE)
IMPORTED = re.compile(r"^(?:import|from) (\w+)", re.MULTILINE)
SKIPPED = 77


def missing_compilers(script: str) -> list[str]:
    needed = re.findall(r"^clang\+\+\S*", script, re.MULTILINE)
    if re.search(r"\.cu\b|calibrate --on", script):
        needed.append("nvcc")
    return [program for program in needed if not shutil.which(program)]


def run_python(code: str, folder: Path, environment: dict[str, str]) -> None:
    if missing := {name for name in IMPORTED.findall(code) if not importlib.util.find_spec(name)}:
        print(f"leaving out a block that needs {' and '.join(sorted(missing))}")
        return
    (folder / "example.py").write_text(code, encoding="utf-8")  # Triton reads its kernels from their file
    subprocess.run([sys.executable, "example.py"], cwd=folder, env=environment, check=True)


def follow(page: Path, folder: Path, environment: dict[str, str]) -> None:
    for language, text in BLOCK.findall(page.read_text(encoding="utf-8")):
        if language == "toml" and (name := re.match(r"# (\S+\.toml)\n", text)):
            (folder / name[1]).write_text(text, encoding="utf-8")
        if language == "python":
            run_python(text, folder, environment)
        if script := {"sh": text, "console": "".join(PROMPTED.findall(text))}.get(language):
            if missing := missing_compilers(script):
                print(f"the rest of {page.name} needs {' and '.join(missing)}")
                sys.exit(SKIPPED)
            subprocess.run(["bash", "-exo", "pipefail", "-c", script], cwd=folder, env=environment, check=True)


def main() -> None:
    warpsim, page = (Path(argument).resolve() for argument in sys.argv[1:])
    with tempfile.TemporaryDirectory() as folder:
        for name in ("configs", "docs", "tests", "tools", "traces"):
            (Path(folder) / name).symlink_to(ROOT / name)
        (Path(folder) / "build").symlink_to(warpsim.parent)
        environment = {
            **os.environ,
            "PATH": f"{warpsim.parent}{os.pathsep}{os.environ['PATH']}",
            "XDG_CACHE_HOME": os.environ.get("XDG_CACHE_HOME") or str(Path.home() / ".cache"),
            "HOME": folder,
        }
        follow(page, Path(folder), environment)


if __name__ == "__main__":
    main()
