import pickle

import pytest

from playground.errors import InputError, prefix_errors, suggest_name, suggest_nearest_name
from playground.usercode.child import Child
from playground.usercode.loading import CodeSource


def test_summary_and_details_survive_prefixing_and_pickling():
    with pytest.raises(InputError) as raised, prefix_errors("agent.py"):
        raise InputError("it failed", "line 1\nline 2")
    error = pickle.loads(pickle.dumps(raised.value))
    assert (error.summary, error.details) == ("agent.py: it failed", "line 1\nline 2")
    assert str(error) == "agent.py: it failed\nline 1\nline 2"


def test_child_returns_results_and_separates_summary_from_details():
    child = Child("agent.py", list, [7])
    assert child.poll_response(child.submit_request(list.pop)) == 7
    with pytest.raises(InputError) as raised:
        child.poll_response(child.submit_request(list.pop))
    assert raised.value.summary == "agent.py failed: IndexError: pop from empty list"
    assert raised.value.details == "IndexError: pop from empty list"


@pytest.mark.parametrize(
    ("source", "expected_suffix"),
    [
        ("import json\ndef parse():\n    json.loads('')\nparse()", "line 3, in parse"),
        ("try:\n    1 / 0\nexcept Exception:\n    raise KeyError", "line 4, in <module>"),
        ("\ndef policy(:", "line 2"),
    ],
)
def test_location_is_the_innermost_frame_outside_libraries(tmp_path, source, expected_suffix):
    path = tmp_path / "agent.py"
    path.write_text(source, encoding="utf-8")
    child = Child("agent.py", CodeSource, str(path), "policy")
    with pytest.raises(InputError) as raised, prefix_errors("prefix"):
        child.poll_response(child.submit_request(CodeSource.load_object))
    assert str(raised.value.location) == f'File "{path.resolve()}", {expected_suffix}'
    assert str(raised.value.location) in raised.value.details


def test_suggestion_falls_back_to_listing_the_valid_names():
    names = ["alpha", "gamma"]
    assert suggest_name("Alpa", names) == suggest_nearest_name("Alpa", names)
    assert suggest_nearest_name("Alpa", names) == "Did you mean alpha?"
    assert suggest_nearest_name("xyz", names) is None
    assert suggest_name("xyz", names) == "Choose from alpha, gamma."
