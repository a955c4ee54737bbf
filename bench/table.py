"""Prints the rows of the table, and remembers which of them miss a target."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Target:
    text: str
    is_met: bool


def at_most(value: float, limit: float, unit: str = "") -> Target:
    return Target(f"≤ {limit:g} {unit}".strip(), value <= limit)


def at_least(value: float, limit: float) -> Target:
    return Target(f"≥ {limit:g}", value >= limit)


@dataclass
class Table:
    missed: list[str] = field(default_factory=list)

    def print_header(self) -> None:
        print("| Work | Ocarina | Compared with | Ratio | Target |\n|---|---|---|---|---|")

    def print_row(self, name: str, ours: object, other: str, ratio: float | None, *targets: Target) -> None:
        texts = [target.text if target.is_met else f"{target.text}, **missed**" for target in targets]
        shown_ratio = "" if ratio is None else f"{ratio:.2f}"
        print(f"| {name} | {ours} | {other} | {shown_ratio} | {'; '.join(texts)} |", flush=True)
        if not all(target.is_met for target in targets):
            self.missed.append(name)
