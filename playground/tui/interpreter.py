"""Interpreter settings that keep the garbage collector and other threads from delaying a frame."""

import gc
import sys
from collections.abc import Callable, Generator
from contextlib import contextmanager

SWITCH_INTERVAL = 0.0005  # seconds that a key waits for the GIL while a background job holds it
# A collection of the two young generations scans at most 6,000 objects, in a few milliseconds.
GC_THRESHOLDS = 2000, 1, 50


@contextmanager
def tune_interpreter() -> Generator[Callable[[], None]]:
    """Pause garbage collection, and yield the function that resumes it after the first frame."""

    def resume_collection() -> None:
        gc.freeze()  # start-up leaves no garbage, and scanning its objects takes several frames
        gc.set_threshold(*GC_THRESHOLDS)

    switch_interval, gc_thresholds = sys.getswitchinterval(), gc.get_threshold()
    sys.setswitchinterval(SWITCH_INTERVAL)
    gc.set_threshold(0)
    try:
        yield resume_collection
    finally:
        sys.setswitchinterval(switch_interval)
        gc.set_threshold(*gc_thresholds)
        gc.unfreeze()
