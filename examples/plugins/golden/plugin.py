from difflib import unified_diff
from pathlib import Path

from ocarina import Error, Value, Verdict, assertion, inspector


@inspector("golden")
def refuse_other_folders(name: str) -> None:
    if Path(name).is_absolute() or ".." in Path(name).parts:
        raise Error(f"{name} is not a file under expected/")


@assertion("golden")
def golden(name: str, subject: Value) -> Verdict:
    expected, actual = Path("expected", name), Path("actual", name)
    wanted = expected.read_text(encoding="utf-8").splitlines() if expected.exists() else None
    lines = subject.text.splitlines()
    if lines == wanted:
        return Verdict(True, f"the text of {expected}")

    actual.parent.mkdir(parents=True, exist_ok=True)
    actual.write_text(subject.text, encoding="utf-8")
    if wanted is None:
        raise Error(f"there is no {expected}; if {actual} is right, copy it there")
    difference = list(unified_diff(wanted, lines, lineterm=""))[2:]
    return Verdict(False, f"the text of {expected}", f"that of {actual}", difference)
