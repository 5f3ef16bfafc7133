"""Follows a page of the manual in an empty folder: run_page.py WARPSIM PAGE.

A `toml` block whose first line is `# NAME.toml` is saved under that name, and each `sh` block must succeed.
"""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def follow(page: Path, folder: Path, environment: dict[str, str]) -> None:
    blocks = BLOCK.findall(page.read_text(encoding="utf-8"))
    if not any(language == "sh" for language, _ in blocks):
        sys.exit(f"{page} has no commands")
    for language, text in blocks:
        if language == "toml" and (name := re.match(r"# (\S+\.toml)\n", text)):
            (folder / name[1]).write_text(text, encoding="utf-8")
        if language == "sh":
            subprocess.run(["bash", "-exo", "pipefail", "-c", text], cwd=folder, env=environment, check=True)


def main() -> None:
    warpsim, page = (Path(argument).resolve() for argument in sys.argv[1:])
    with tempfile.TemporaryDirectory() as folder:
        for name in ("configs", "traces"):
            (Path(folder) / name).symlink_to(ROOT / name)
        follow(page, Path(folder), {**os.environ, "PATH": f"{warpsim.parent}{os.pathsep}{os.environ['PATH']}"})


if __name__ == "__main__":
    main()
