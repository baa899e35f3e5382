import gc
import weakref

import numpy as np
import pytest

from playground.controllers.jobs import Job
from playground.errors import InputError
from tests.controllers.host import FakeHost


def raise_error(error):
    raise error


def test_restarting_a_job_stops_and_discards_its_previous_run():
    host, results = FakeHost(), []
    job = Job(host.job_runner)
    job.start(lambda progress: (progress(0.5), results.append("not stopped")), results.append)
    job.start(lambda progress: "discarded", results.append)
    job.start(lambda progress: "latest", results.append)
    assert job.is_running and not host.job_runner.is_idle
    host.run_jobs()
    assert results == ["latest"]
    assert not job.is_running and host.job_runner.is_idle


def test_a_job_cancelled_after_finishing_delivers_no_result():
    host, callbacks, results = FakeHost(), [], []
    host.job_runner.dispatch = callbacks.append
    Job(host.job_runner).start(lambda _: 1, results.append)
    host.run_jobs()
    host.job_runner.cancel_all()
    callbacks.pop()()
    assert results == []


@pytest.mark.parametrize(
    ("error", "expected"),
    [
        (InputError("invalid"), "invalid"),
        (MemoryError(), "A background job failed: out of memory."),
    ],
)
def test_input_and_resource_errors_are_reported(error, expected):
    host = FakeHost()
    Job(host.job_runner).start(lambda _: raise_error(error), print)
    host.run_jobs()
    assert host.notifications == [expected]


def test_other_errors_are_raised():
    host = FakeHost()
    Job(host.job_runner).start(lambda _: 1 / 0, print)
    with pytest.raises(ZeroDivisionError):
        host.run_jobs()


def test_a_cancelled_job_frees_its_arrays_without_garbage_collection():
    host, references = FakeHost(), []

    def work(report_progress):
        values = np.zeros(1)
        references.append(weakref.ref(values))
        report_progress(0.5)

    job = Job(host.job_runner)
    job.start(work, print)
    job.cancel()
    gc.disable()
    try:
        host.run_jobs()
        assert references[0]() is None
    finally:
        gc.enable()
