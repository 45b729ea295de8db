"""What the benchmark prints: notes while it runs, and a table at its end."""

from dataclasses import dataclass


@dataclass
class Row:
    measure: str
    figure: str


def note(text: str) -> None:
    print(f"  {text}", flush=True)


def print_table(rows: list[Row]) -> None:
    print("\n| Measure | Measured |\n|---|---|")
    for row in rows:
        print(f"| {row.measure} | {row.figure} |")
