"""Checking students' answers, and the few tools that each exercise's check is written with."""

import importlib
import pkgutil
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import exercises

Check = Callable[[Any], None]

_checks: dict[str, Check] = {}
_results: dict[str, str] = {}


class Mistake(Exception):
    """The answer is wrong, and the message is the hint."""


class _Untouched(Exception):
    """The answer is still the stub."""


def check(exercise_id: str, answer: Any) -> None:
    """Say whether `answer`, a value or a function, solves the exercise, and if not, why not.

    It never raises, so a notebook runs to its end whatever state the exercises are in.
    """
    exercise_id = str(exercise_id)
    lesson = exercise_id.partition(".")[0]
    if not lesson.isdecimal() or exercise_id not in exercise_ids(int(lesson)):
        print(f"There is no exercise {exercise_id!r}. Use the number in its heading, like '1.2'.")
        return
    try:
        _checks[exercise_id](_guarded(answer) if callable(answer) else _attempted(answer))
    except _Untouched:
        advice = "Your function returns nothing so far" if callable(answer) else "Fill it in"
        result, message = "untouched", f"○ Exercise {exercise_id}: not attempted yet. {advice}."
    except Mistake as hint:
        result, message = "failed", f"✗ Exercise {exercise_id}: {hint}"
    except Exception as error:
        hint_text = f"That is not the kind of answer that was asked for ({_describe(error)})."
        result, message = "failed", f"✗ Exercise {exercise_id}: {hint_text}"
    else:
        result, message = "passed", f"✓ Exercise {exercise_id}: correct."
    _results[exercise_id] = result
    print(message)


def results() -> dict[str, str]:
    """The latest result of each check run in this kernel: "passed", "failed" or "untouched"."""
    return dict(_results)


def exercise_ids(lesson_number: int) -> list[str]:
    """The exercises of one lesson, in order, such as ``["1.1", "1.2"]``."""
    name = f"lesson{lesson_number:02d}"
    if name in (module.name for module in pkgutil.iter_modules(exercises.__path__)):
        importlib.import_module(f"{exercises.__name__}.{name}")
    ids = [key for key in _checks if key.startswith(f"{lesson_number}.")]
    return sorted(ids, key=lambda key: int(key.partition(".")[2]))


def exercise(exercise_id: str) -> Callable[[Check], Check]:
    """Register the decorated function as a check. It gets the answer, and raises `Mistake`."""

    def register(function: Check) -> Check:
        _checks[exercise_id] = function
        return function

    return register


def require(condition: Any, hint: str) -> None:
    """Fail with `hint` unless `condition` holds."""
    if not condition:
        raise Mistake(hint)


def expect(
    got: Any,
    want: ArrayLike,
    slips: Mapping[str, ArrayLike] | None = None,
    *,
    otherwise: str = "The values are not right yet.",
    tolerance: float = 1e-4,
) -> None:
    """Fail unless `got` has the shape of `want` and its values, to within `tolerance`.

    `slips` maps a hint to the result that a typical mistake gives. Any other wrong values get the
    hint `otherwise`. Neither should give the answer away.
    """
    try:
        require(not np.iscomplexobj(got), "The result is complex, and should be real.")
        values = np.asarray(got, dtype=float)
    except (TypeError, ValueError):
        raise Mistake(f"Expected {_shape(want)}, but got a {type(got).__name__}.") from None

    def matches(other: ArrayLike) -> bool:
        return values.shape == np.shape(other) and np.allclose(values, other, atol=tolerance)

    if matches(want):
        return
    for hint, result in (slips or {}).items():
        require(not matches(result), hint)
    require(values.shape == np.shape(want), f"Expected {_shape(want)}, but got {_shape(values)}.")
    require(
        np.isfinite(values).all(),
        "The result holds NaN or infinity. Look for a division by zero or an exp that overflows.",
    )
    raise Mistake(otherwise)


def _attempted(answer: Any) -> Any:
    parts = answer if isinstance(answer, tuple | list) and answer else [answer]
    if all(part is None or part is ... for part in parts):
        raise _Untouched
    return answer


def _guarded(function: Callable[..., Any]) -> Callable[..., Any]:
    """The student's function, with its errors made hints and the check's arrays kept safe."""

    def call(*arguments: Any, **options: Any) -> Any:
        copies = [a.copy() if isinstance(a, np.ndarray) else a for a in arguments]
        try:
            with np.errstate(all="ignore"):
                result = function(*copies, **options)
        except Exception as error:
            advice = "Call it yourself in a new cell to see the traceback."
            raise Mistake(f"Your function raised {_describe(error)}. {advice}") from error
        return _attempted(result)

    return call


def _describe(error: Exception) -> str:
    return f"{type(error).__name__}: {str(error).rstrip('. ')}"


def _shape(values: ArrayLike) -> str:
    return f"an array of shape {np.shape(values)}" if np.ndim(values) else "a single number"
