"""The forms that a gate on several metrics can take, side by side, and which to take."""

from dataclasses import dataclass, replace

import numpy as np

from evalcore.calibration.confusion import ERROR_NAMES
from evalcore.calibration.goals import RISK_SHARES, Goal, SearchResult
from evalcore.calibration.judge_quality import judge_quality
from evalcore.calibration.search import search
from evalcore.run import Run
from evalcore.store.decisions import Form
from evalcore.wording import exact_percent, percent

# A form takes the place of a plainer one only if its expected loss is lower by this share.
NOTICEABLE = 0.02
WORTH_FRESH_LABELS = 0.05  # Of good answers.
FALSE_PASS, FALSE_BLOCK = ERROR_NAMES
BAD_SHARE = "Bad among passing"
UNSCORED = "Unscored"
NAMED_FIRST = "Blocked if named first"


@dataclass(frozen=True)
class FormResult:
    form: Form
    name: str  # As it reads inside a sentence.
    found: SearchResult
    named_first: SearchResult  # Its certificate if it shared no risk. Empty for other goals.

    @property
    def title(self) -> str:
        return self.name if self.form == "single" else self.name.capitalize()

    @property
    def loss(self) -> float:
        return self.found.loss

    @property
    def figures(self) -> dict[str, str]:
        """By heading, those that it has."""
        shares: dict[str, float | None] = {}
        if expected := self.found.expected:
            shares = {FALSE_PASS: expected.false_pass, FALSE_BLOCK: expected.false_block}
            shares |= {BAD_SHARE: expected.bad_share, UNSCORED: self.found.unscored or None}
        if self.named_first.expected:
            shares[NAMED_FIRST] = self.named_first.expected.false_block
        return {heading: percent(share) for heading, share in shares.items() if share is not None}


@dataclass(frozen=True)
class Forms:
    goal: Goal  # With the form that was asked for.
    results: tuple[FormResult, ...]  # The plainest first.

    @property
    def best(self) -> FormResult | None:
        least = min(result.loss for result in self.results)
        return next((each for each in self.results if each.loss <= least * (1 + NOTICEABLE) < np.inf), None)

    @property
    def _asked(self) -> FormResult:
        return next(each for each in self.results if each.form == self.goal.form)

    @property
    def advised(self) -> FormResult | None:
        """The best, unless choosing would cost a certificate more than it gains."""
        best = self.best
        if best and self.goal.bound and not self.goal.compared:
            return best if best.loss * (1 + NOTICEABLE) < self._asked.named_first.loss else None
        return best

    @property
    def is_taken(self) -> bool:
        """Whether nothing is to be gained by asking for the best form."""
        return (
            self.advised is None
            or self.advised.form == self.goal.form
            or self.advised.found.policy == self._asked.found.policy
        )

    @property
    def sentence(self) -> str:
        if best := self.advised:
            others = [each.loss for each in self.results if each is not best and each.loss < np.inf]
            why = (
                "it has the best balance of the two errors"
                if self.goal.cost is None
                else "it costs the least"
            )
            if not others:
                why = "it is the only form that these labels support"
            elif best.loss >= min(others):
                why = "no other form does noticeably better, and it is the plainest"
            elif self.goal.bound:
                why = "it blocks the fewest good answers"
            return f"Take {best.name}: {why}."
        now = np.inf if self.goal.compared else self._asked.named_first.loss
        likeliest = min(self.results, key=lambda each: each.named_first.loss)
        if likeliest.named_first.loss + WORTH_FRESH_LABELS < now:
            dearer = f"would block {percent(self.best.loss)}" if self.best else "takes more labels"
            way = "keep the present form until you can" if now < np.inf else "label more, or"
            return (
                f"The best form is {likeliest.name}, which would block {percent(likeliest.named_first.loss)}"
                f" of good answers. But a certificate that holds through this choice {dearer}, so {way} name"
                " that one first and certify it on fresh labels."
            )
        if now < np.inf:
            return f"Keep {self._asked.name}: no other form does enough better to pay for the choice."
        return "These labels support none of the forms."

    @property
    def note(self) -> str:
        note = "These are the errors to expect on new answers, by cross-validation."
        if bound := self.goal.bound:
            note += (
                f" The forms share the risk, so that the {exact_percent(bound.confidence)} confidence holds"
                " whichever you take. One that is named before the labels are seen shares none."
            )
            note += "" if self.goal.compared else f" The result above is for {self._asked.name}, named first."
        return note

    @property
    def table(self) -> list[tuple[str, ...]]:
        """The headings, then a row per form."""
        every = (FALSE_PASS, FALSE_BLOCK, BAD_SHARE, UNSCORED, NAMED_FIRST)
        shown = [heading for heading in every if any(heading in each.figures for each in self.results)]
        rows = [(each.title, *(each.figures.get(heading, "–") for heading in shown)) for each in self.results]
        return [("Form", *shown), *rows]

    @property
    def has_figures(self) -> bool:
        return any(each.figures for each in self.results)


def compare_forms(run: Run, goal: Goal) -> Forms:
    """For a goal on two or more scored metrics."""
    return Forms(goal, tuple(_result(run, replace(goal, form=form)) for form in RISK_SHARES))


def _result(run: Run, goal: Goal) -> FormResult:
    found = search(run, replace(goal, compared=goal.bound is not None))
    name = "a blend" if goal.form == "blend" else "all as one gate"
    alone = replace(goal, compared=False)
    if goal.form == "single":
        metric = _single_metric(run, goal, found)
        name = f"{metric} alone"
        alone = replace(alone, metrics=(metric,), form="gate")
    return FormResult(goal.form, name, found, search(run, alone) if goal.bound else SearchResult())


def _single_metric(run: Run, goal: Goal, found: SearchResult) -> str:
    """The one that the search chose or, if it chose none, the one that best tells good from bad."""

    def merit(name: str) -> tuple[float, float]:
        judge = judge_quality(run, name, goal.scope)
        return (found.policy and found.policy.rule(name).threshold) or 0, judge.auroc.value if judge else 0

    return max(goal.metrics, key=merit)
