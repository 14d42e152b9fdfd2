"""The verdicts that people gave on a case, and the one rule by which they become its label."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from math import nan
from typing import NamedTuple

import numpy as np

from evalcore.run import Bools, Floats, Rows
from evalcore.store.labels import Draw, LabelValue

RULE = (
    "A final verdict counts first. Otherwise the labellers' majority counts, and a tie between them counts"
    " as fail. The file's label counts only where nobody else has given one."
)


class Vote(NamedTuple):
    labeller: str
    verdict: LabelValue
    draw: Draw
    final: bool = False


def _majority(votes: Iterable[Vote]) -> float:
    passes = [vote.verdict == "pass" for vote in votes]
    return float(2 * sum(passes) > len(passes)) if passes else nan


@dataclass(frozen=True)
class Votes:
    """On one case and scope."""

    history: tuple[Vote, ...] = ()  # Oldest first, without those that were taken back.
    final: Vote | None = None

    def after(self, vote: Vote) -> "Votes":
        if vote.final:
            return Votes(self.history, None if vote.verdict == "none" else vote)
        if vote.verdict != "none":
            return Votes((*self.history, vote), self.final)
        own = [place for place, earlier in enumerate(self.history) if earlier.labeller == vote.labeller]
        kept = (earlier for place, earlier in enumerate(self.history) if place not in own[-1:])
        return Votes(tuple(kept), self.final)

    @cached_property
    def latest(self) -> dict[str, Vote]:
        """Each labeller's last word, which may be a skip."""
        return {vote.labeller: vote for vote in self.history}

    @cached_property
    def verdicts(self) -> dict[str, Vote]:
        """Each labeller's pass or fail as it stands."""
        return {name: vote for name, vote in self.latest.items() if vote.verdict != "skip"}

    @cached_property
    def first(self) -> dict[str, Vote]:
        """Their first pass or fail. A second look does not change how the case was drawn."""
        given = {vote.labeller: vote for vote in reversed(self.history) if vote.verdict != "skip"}
        return {name: given[name] for name in self.verdicts}

    def draw(self, labeller: str) -> Draw | None:
        """How the case came to them. None for one that was only ever picked and skipped."""
        at_random = (vote for vote in self.history if vote.labeller == labeller and vote.draw != "picked")
        vote = self.first.get(labeller) or next(at_random, None)
        return vote.draw if vote else None

    @cached_property
    def said(self) -> set[str]:
        return {vote.verdict for vote in self.verdicts.values()}

    @cached_property
    def draws(self) -> set[str]:
        return {vote.draw for vote in self.first.values()}

    @cached_property
    def met_at_random(self) -> set[str]:
        """Who has dealt with it as a random case. A skip of a picked case must leave it in the draw."""
        return {vote.labeller for vote in self.history if vote.draw != "picked"}

    @cached_property
    def value(self) -> float:
        """By RULE: 1 for good, 0 for bad, and NaN where the file's label is left to count."""
        return _majority([self.final] if self.final else self.verdicts.values())

    @cached_property
    def blind_value(self) -> float:
        """As `value`, from first verdicts on a random draw. Settling a split among those revises nothing."""
        blind = [vote for vote in self.first.values() if vote.draw != "picked"]
        return self.value if len({vote.verdict for vote in blind}) > 1 else _majority(blind)


@dataclass(frozen=True, eq=False)
class VoteTable:
    """The votes on every case of a run, in one scope.

    Few histories differ, so each is kept once, and a question about all cases is asked of those few.
    """

    case_of_row: Rows  # Copies of a case share a number.
    codes: Rows  # Per case, its place in `distinct`.
    distinct: list[Votes] = field(default_factory=lambda: [Votes()])

    def after(self, cast: Iterable[tuple[int, Vote]]) -> "VoteTable":
        codes = self.codes.copy()
        known = {votes: code for code, votes in enumerate(self.distinct)}
        distinct = list(self.distinct)
        steps: dict[tuple[int, Vote], int] = {}
        for case, vote in cast:
            if (step := (int(codes[case]), vote)) not in steps:
                votes = distinct[step[0]].after(vote)
                steps[step] = known.setdefault(votes, len(distinct))
                distinct += [votes] * (len(known) - len(distinct))
            codes[case] = steps[step]
        return VoteTable(self.case_of_row, codes, distinct)

    @cached_property
    def code_of_row(self) -> Rows:
        return self.codes[self.case_of_row]

    def at(self, row: int) -> Votes:
        return self.distinct[int(self.codes[self.case_of_row[row]])]

    def where(self, holds: Callable[[Votes], bool]) -> Bools:
        """Per row."""
        return np.array([holds(votes) for votes in self.distinct]).take(self.code_of_row)

    def values(self, read: Callable[[Votes], float]) -> Floats:
        """Per row."""
        return np.array([read(votes) for votes in self.distinct]).take(self.code_of_row)

    @cached_property
    def counted(self) -> list[tuple[Votes, int]]:
        """Each history that some case has, with the number of such cases."""
        cases = np.bincount(self.codes, minlength=len(self.distinct)).tolist()
        return [(votes, count) for votes, count in zip(self.distinct, cases, strict=True) if count]
