"""`python -m playground`. In a clone that has not been installed, it sets itself up first."""

import sys
from importlib.metadata import distributions

lazy from playground.bootstrap import prepare_environment, run_module
lazy from playground.cli.main import main

if __name__ == "__main__":
    if any(distributions(name="rl-playground")):
        main()
    else:
        run_module(prepare_environment(), "playground.cli", *sys.argv[1:])
