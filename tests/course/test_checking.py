import numpy as np
import pytest

from steerlab.course import check, exercise_ids, results


def scribble(points, degrees):
    points[:] = 0
    return points


@pytest.mark.parametrize(
    ("exercise", "answer", "result", "phrase"),
    [
        ("1.2", None, "untouched", "not attempted"),
        ("1.2", ..., "untouched", "not attempted"),
        ("1.2", (None, None), "untouched", "not attempted"),
        ("1.1", lambda points, degrees: None, "untouched", "returns nothing"),
        ("1.2", 0, "failed", "Not yet"),
        ("1.2", "about twelve", "failed", "Expected a single number, but got a str"),
        ("1.2", [14.9, 14.9], "failed", "got an array of shape (2,)"),
        ("1.2", np.nan, "failed", "NaN"),
        ("1.1", 3, "failed", "not the kind of answer"),
        ("1.1", lambda points, degrees: 1 / 0, "failed", "raised ZeroDivisionError"),
        ("1.1", lambda points: points, "failed", "raised TypeError"),
        ("1.1", lambda points, degrees: points * 1j, "failed", "complex"),
        ("1.1", scribble, "failed", "Not yet"),
    ],
)
def test_any_answer_gets_a_message_and_a_result(exercise, answer, result, phrase, capsys):
    assert check(exercise, answer) is None
    assert phrase in capsys.readouterr().out
    assert results()[exercise] == result


@pytest.mark.parametrize("exercise", ["1.99", "99.1", "one", ""])
def test_an_unknown_exercise_is_named_and_not_recorded(exercise, capsys):
    check(exercise, 1)
    assert f"no exercise {exercise!r}" in capsys.readouterr().out
    assert exercise not in results()


def test_exercises_are_listed_in_order():
    assert exercise_ids(1) == ["1.1", "1.2", "1.3", "1.4", "1.5"]
