"""`python -m tests` sets up the clone's environment, and passes its arguments to pytest."""

import sys

from playground.bootstrap import prepare_environment, run_module

run_module(prepare_environment("test"), "pytest", *(sys.argv[1:] or ["-q", "-n", "auto"]))
