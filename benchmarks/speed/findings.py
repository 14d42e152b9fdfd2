"""A measurement beside its peer's, as a row of a Markdown table."""

from dataclasses import dataclass

HEADER = "| Measure | evalcore | Against | Ratio | Samples each | Target |\n|---|---|---|---|---|---|"


@dataclass
class Finding:
    what: str
    unit: str
    ours: float
    peer: str
    theirs: float
    most: float | None = None  # The highest ratio that meets the target.
    samples: int = 1

    @property
    def missed(self):
        return self.most is not None and self.ours > self.most * self.theirs

    def __str__(self):
        digits = 2 if self.unit == "s" else 0
        ours, theirs = (f"{value:,.{digits}f} {self.unit}" for value in (self.ours, self.theirs))
        target = "" if self.most is None else f"≤ {self.most:g}: {'**missed**' if self.missed else 'met'}"
        ratio = self.ours / self.theirs
        return f"| {self.what} | {ours} | {self.peer}: {theirs} | {ratio:.2f} | {self.samples} | {target} |"
