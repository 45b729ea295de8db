"""A session with Postgres."""

import subprocess


class Sql:
    """One psql that stays open, because starting one for each poll would show in the figures."""

    def __init__(self, url: str) -> None:
        command = ["psql", url, "-XAtq", "-v", "ON_ERROR_STOP=1"]
        pipe = subprocess.PIPE
        self.psql = subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, bufsize=1)
        self("SET client_min_messages = warning")

    def __call__(self, statements: str) -> str:
        assert self.psql.stdin and self.psql.stdout
        self.psql.stdin.write(f"{statements};\n\\echo END\n")
        lines: list[str] = []
        for line in self.psql.stdout:
            if line == "END\n":
                return "".join(lines).strip()
            lines.append(line)
        raise RuntimeError(f"psql failed on: {statements}")

    def close(self) -> None:
        """Ends the session, which rolls back a transaction that is still open."""
        self.psql.communicate()
