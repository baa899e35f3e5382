import numpy as np

from playground.text import quote_value


def test_quoted_value_is_one_line():
    assert quote_value(np.array([[1, 2], [3, 4]])) == "array([[1, 2], [3, 4]])"
    assert quote_value("a  b\nc") == r"'a  b\nc'"
