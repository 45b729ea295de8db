"""What the benchmark prints: notes while it runs, and a table at its end."""

from dataclasses import dataclass


@dataclass
class Row:
    measure: str
    target: str
    figure: str
    met: bool | None


def note(text: str) -> None:
    print(f"  {text}", flush=True)


def print_table(rows: list[Row]) -> None:
    print("\n| Measure | Target | Measured | Met |\n|---|---|---|---|")
    for row in rows:
        met = {True: "yes", False: "**no**", None: ""}[row.met]
        print(f"| {row.measure} | {row.target} | {row.figure} | {met} |")
