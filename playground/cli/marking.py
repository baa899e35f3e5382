"""`evaluate PACK`: the progress, the output file and the printed marks."""

import time
from collections.abc import Callable
from pathlib import Path

from playground.cli import output
from playground.cli.policy_options import EXIT_INTERRUPTED, EXIT_PARTIAL_FAILURE
from playground.packs.marking.runner import Marking

SAVE_INTERVAL = 2.0  # seconds


def run_marking(
    marking: Marking,
    on_output: Callable[[str, str], None],
    out: Path | None,
    overwrite: bool,
    as_json: bool,
) -> int:
    """Rewrite `out` during the run, so that even a killed one leaves the marks that it finished."""
    marks, save_time = marking.marks, time.monotonic()

    def save_marks() -> None:
        nonlocal overwrite, save_time
        if out is not None:
            marks.save(out, overwrite)
            overwrite, save_time = True, time.monotonic()

    def report_progress(fraction: float) -> None:
        update_bar(fraction)
        if time.monotonic() - save_time > SAVE_INTERVAL:
            save_marks()

    try:
        with output.show_progress_bar("Marking") as update_bar:
            marking.evaluate_submissions(report_progress, on_output)
        save_marks()
    finally:  # the marks are printed even if the file cannot be written
        if as_json:
            output.print_json(marks.as_json())
        else:
            output.print_text(marks.format_text(output.get_terminal_width()))
    return EXIT_INTERRUPTED if marks.interrupted else EXIT_PARTIAL_FAILURE * marks.has_errors
