"""Prints each check as it is made, and remembers those that failed."""


class Verdict:
    def __init__(self) -> None:
        self.failed: list[str] = []

    def check(self, claim: str, holds: bool, evidence: object = "") -> None:
        """`evidence` is shown only if the claim does not hold."""
        if holds:
            print(f"  ok      {claim}", flush=True)
        else:
            print(f"  FAILED  {claim}: {evidence}", flush=True)
            self.failed.append(claim)
