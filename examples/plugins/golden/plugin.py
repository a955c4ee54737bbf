"""The assertion `golden`: compares an output with a file under expected/, and saves what differs under actual/."""

from difflib import unified_diff
from pathlib import Path

from ocarina import Error, Value, Verdict, assertion, inspector


@inspector("golden")
def reject_other_folders(name: str) -> None:
    if Path(name).is_absolute() or ".." in Path(name).parts:
        raise Error(f"{name} is not a file under expected/")


@assertion("golden")
def golden(name: str, subject: Value) -> Verdict:
    expected = Path("expected", name)
    actual = Path("actual", name)
    expected_lines = expected.read_text(encoding="utf-8").splitlines() if expected.exists() else None
    lines = subject.text.splitlines()
    if lines == expected_lines:
        return Verdict(True, f"the text of {expected}")

    actual.parent.mkdir(parents=True, exist_ok=True)
    actual.write_text(subject.text, encoding="utf-8")
    if expected_lines is None:
        raise Error(f"there is no {expected}; if {actual} is right, copy it there")
    # The first two lines of a diff only name the files.
    difference = list(unified_diff(expected_lines, lines, lineterm=""))[2:]
    return Verdict(False, f"the text of {expected}", f"that of {actual}", difference)
