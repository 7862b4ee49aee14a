"""Run the named suites, or all of them, and rewrite their sections of the benchmark page."""

import importlib
import inspect
import itertools
import pkgutil
import re
import subprocess
import sys
from pathlib import Path

from benchmarks import suites

PAGE = Path(__file__).parent.parent / "docs" / "benchmarks.md"


def markdown(rows):
    for keys, group in itertools.groupby(rows, key=tuple):
        lines = [keys, ["---"] * len(keys), *(row.values() for row in group)]
        yield "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def measure(name):
    suite = importlib.import_module(f"{suites.__name__}.{name}")
    rows = []
    for row in suite.run():
        print(*row.values(), sep=" | ", flush=True)
        rows.append(row)
    method = f"{inspect.cleandoc(suite.__doc__)}\nCommand: `python -m benchmarks {name}`."
    return suite.TITLE, "\n\n".join([f"## {suite.TITLE}", method, *markdown(rows)])


def publish(title, section):
    introduction, *sections = re.split(r"\n+(?=## )", PAGE.read_text("utf-8").strip())
    by_title = {text.partition("\n")[0].removeprefix("## "): text for text in sections}
    PAGE.write_text(
        "\n\n".join([introduction, *(by_title | {title: section}).values()]) + "\n", "utf-8"
    )


if __name__ == "__main__":
    names = sys.argv[1:] or [module.name for module in pkgutil.iter_modules(suites.__path__)]
    if len(names) == 1:
        publish(*measure(names[0]))
    else:  # A process each, so that no suite is timed on what another left behind.
        for name in names:
            subprocess.run([sys.executable, "-m", "benchmarks", name], check=True)
