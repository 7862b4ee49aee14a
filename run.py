"""Run Tamis from a clone, in an environment that this script makes. It needs only Python.

python3 run.py demo       any `tamis` command
python3 run.py test       the tests; further arguments go to pytest
python3 run.py check      ruff, mypy, import-linter and a strict build of the manual
python3 run.py bench      the benchmarks; further arguments name suites
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")

# The extra that each task needs, and its commands.
TASKS = {
    "test": ("dev", ["pytest -q -n auto --maxprocesses 4"]),
    "check": (
        "dev",
        ["ruff check", "ruff format --check", "mypy", "lint-imports", "mkdocs build -q --strict"],
    ),
    "bench": ("bench", ["python -m benchmarks"]),
}


def call(program, *arguments, cwd=None):
    if status := subprocess.call([PROGRAMS / program, *arguments], cwd=cwd):
        sys.exit(status)


def install(extra):
    """Install this clone with an extra, unless that was done since its needs last changed."""
    stamp, needs = ENVIRONMENT / f"installed-{extra}", (ROOT / "pyproject.toml").read_bytes()
    if stamp.exists() and stamp.read_bytes() == needs:
        return
    print(f"Installing into {ENVIRONMENT}, once.", file=sys.stderr)
    venv.create(ENVIRONMENT, with_pip=True)
    call("python", "-m", "pip", "install", "-q", "-e", f".[{extra}]" if extra else ".", cwd=ROOT)
    stamp.write_bytes(needs)


def main(task="--help", *arguments):
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("Tamis needs Python 3.11 or later.")
    extra, commands = TASKS.get(task, ("", []))
    install(extra)
    for command in commands:
        call(*command.split(), *arguments, cwd=ROOT)
    if not commands:
        call("tamis", task, *arguments)


if __name__ == "__main__":
    main(*sys.argv[1:])
