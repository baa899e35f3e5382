"""`python -m tests.benchmarks [NAME...]` prints each benchmark as a Markdown table."""

import os
import pkgutil
import sys
import tempfile
from importlib import import_module
from pathlib import Path

from playground.bootstrap import prepare_environment, run_module

PREFIX = "bench_"
SLOWING_VARIABLES = ("PYTHONDONTWRITEBYTECODE", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")


def main(selected_names):
    modules = pkgutil.iter_modules([str(Path(__file__).parent)])
    known_names = [module.name.removeprefix(PREFIX) for module in modules if PREFIX in module.name]
    if unknown_names := set(selected_names) - set(known_names):
        choices = ", ".join(known_names)
        sys.exit(f"No benchmark is named {', '.join(unknown_names)}. Choose from {choices}.")
    for name in selected_names or known_names:
        print(f"\n### {name}\n\n| job | ours | peer | ratio | target | |\n{'| --- ' * 6}|")
        for *cells, is_met in import_module(f"tests.benchmarks.{PREFIX}{name}").run_benchmarks():
            verdict = {True: "met", False: "**missed**", None: ""}[
                is_met if is_met is None else bool(is_met)
            ]
            print(f"| {' | '.join([*cells, verdict])} |", flush=True)


if __name__ == "__main__":
    python = prepare_environment("bench")
    # These would slow both sides, and by different amounts.
    overrides = [os.environ.pop(name, None) for name in SLOWING_VARIABLES]
    if any(overrides) or not python.parent.parent.samefile(sys.prefix):
        run_module(python, __package__, *sys.argv[1:])
    with tempfile.TemporaryDirectory() as home:
        os.environ["PLAYGROUND_HOME"] = home
        main(sys.argv[1:])
