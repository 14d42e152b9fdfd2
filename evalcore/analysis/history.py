"""Runs over time under one policy: their pass rates, a lasting decline, and the cases that keep flipping."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evalcore.analysis.cases import MARKS
from evalcore.analysis.comparison import NOISE_LEVEL
from evalcore.analysis.label_rates import Rate
from evalcore.analysis.timeline import ABSENT, Change, Timeline
from evalcore.analysis.warnings import each_once, policy_warnings, run_warnings
from evalcore.cache import cache_per_object
from evalcore.errors import InputError
from evalcore.groups import design_effect
from evalcore.policy.decision import Decision
from evalcore.policy.verdicts import Counts, Verdict, Verdicts, apply_policy
from evalcore.run import MetricScores, Rows, Run, spelling_in
from evalcore.stats.trend import FEWEST_RUNS, Fall, lasting_fall
from evalcore.wording import counted, listed, percent, points, shortened

FEWEST_FLIPS = 3  # Two are a case that was broken and then fixed.
FLIPPING_SHARE = 0.1  # Of the steps from one run to the next.
RECENT_RUNS = 20
RUNS_NAMED = 3
LATEST = "Latest runs, oldest first"


@cache_per_object
def _mean(metric: MetricScores) -> float | None:
    scored = metric.scores[~np.isnan(metric.scores)]
    return round(float(scored.mean()), 9) if len(scored) else None


@dataclass(frozen=True)
class FlippingCase:
    id: str
    input: str
    flips: int
    recent: str  # A mark per run, oldest first.


def some_names(names: Sequence[str]) -> str:
    more = len(names) - RUNS_NAMED
    return listed(names[-RUNS_NAMED:], more) if more > 1 else listed(names)


def history_of(
    runs: Sequence[Run],
    decision: Decision,
    warnings: Sequence[str] = (),
    timeline: Callable[[tuple[Run, ...]], Timeline] = Timeline,
) -> "History":
    """Of the runs, given oldest first, that the policy fits. The app passes a cached `timeline`."""
    if not decision.policy.gating:
        raise InputError("No metric gates: each is score-only or flaky. Give one a threshold.")
    applied = {}
    for run in runs:
        try:
            verdicts = apply_policy(run, decision)
        except InputError:
            continue
        if not verdicts.missing_metrics:
            applied[run] = verdicts
    needed = listed(decision.policy.gating_parts)
    if not applied:
        raise InputError(f"The policy needs {needed}, which no run has. Is it for other results?")
    if others := [run.name for run in runs if run not in applied]:
        warnings = [*warnings, f"Left out, for lack of {needed} on the policy's scale: {some_names(others)}."]
    return History(timeline(tuple(applied)), tuple(applied.values()), tuple(warnings))


@dataclass(frozen=True, eq=False)
class History:
    timeline: Timeline
    verdicts: tuple[Verdicts, ...]  # For each run of the timeline.
    left_out: tuple[str, ...] = ()  # In sentences.

    @property
    def runs(self) -> tuple[Run, ...]:
        return self.timeline.runs

    @cached_property
    def rates(self) -> list[Rate]:
        """An unscored case stays in the total, as at the gate."""
        return [
            Rate.among(passed := each.passed, design_effect(passed.astype(float), run.group_codes))
            for run, each in zip(self.runs, self.verdicts, strict=True)
        ]

    @cached_property
    def metrics(self) -> pd.DataFrame:
        """A row per run and metric of the newest run, with its `mean` and any pass `rate`."""
        newest = self.verdicts[-1]
        names = sorted(newest.run.metrics, key=lambda name: not newest.policy.rule(name).gates)
        rows = []
        for position, verdicts in enumerate(self.verdicts):
            for name in names:
                if own := spelling_in(verdicts.run.metrics, name):
                    rate = Counts.of(verdicts.by_metric[own]).pass_rate
                    rows.append((position, name, _mean(verdicts.run.metrics[own]), rate))
        frame = pd.DataFrame(rows, columns=["position", "metric", "mean", "rate"])
        frame["metric"] = pd.Categorical(frame["metric"], names)
        return frame.astype({"mean": float, "rate": float})

    @property
    def changes(self) -> list[list[Change]]:
        return self.timeline.changes

    @property
    def change_sentences(self) -> list[str]:
        return [
            f"{run.name}: {'; '.join(change.text for change in changes)}."
            for run, changes in zip(self.runs, self.changes, strict=True)
            if changes
        ]

    @cached_property
    def _codes(self) -> NDArray[np.int8]:
        """A row per run and a column per case that is followed."""
        absent = np.int8(Verdict.NO_VERDICT)
        return np.array(
            [
                np.where(rows == ABSENT, absent, each.cases[rows])
                for rows, each in zip(self.timeline.rows, self.verdicts, strict=True)
            ]
        )

    @cached_property
    def _stretches(self) -> list[Rows]:
        """The whole runs between changes of a gating judge or rubric, which move the rate too."""
        policy = self.verdicts[-1].policy
        gating = {name.casefold() for name in policy.gating_parts}
        starts = [
            at for at, found in enumerate(self.changes) if any(c.metric.casefold() in gating for c in found)
        ]
        usable = np.array([not run.incomplete for run in self.runs]) & (
            self._codes.min(axis=1) <= Verdict.FAIL
        )
        return [
            start + np.flatnonzero(usable[start:stop]) for start, stop in pairwise([0, *starts, len(usable)])
        ]

    @cached_property
    def decline(self) -> Fall | None:
        """The latest, with its start and end as positions among the runs."""
        groups = self.runs[self.timeline.reference].group_codes
        worth = np.array([1, 0, np.nan, np.nan], dtype=np.float32)  # By verdict.
        for stretch in self._stretches[::-1]:
            level = NOISE_LEVEL * len(stretch) / len(self.runs)
            if fall := lasting_fall(worth[self._codes[stretch]], groups, level):  # type: ignore[arg-type]
                return Fall(int(stretch[fall.start]), int(stretch[fall.end]), fall.before, fall.after)
        return None

    @cached_property
    def began(self) -> int | None:
        """The position of the decline's first run."""
        if self.decline is None:
            return None
        return min(int(at) for stretch in self._stretches for at in stretch if at > self.decline.start)

    @property
    def headline(self) -> str:
        if (fall := self.decline) is None or self.began is None:
            if max(map(len, self._stretches)) < FEWEST_RUNS:
                return f"A trend takes {FEWEST_RUNS} whole runs with the same cases, judge and rubric."
            finding = f"No lasting decline stands out from the noise in {counted(len(self.runs), 'run')}."
            if len(self._stretches) > 1:
                finding += " Only runs with the same judge and rubric are compared."
            if unscored := self.verdicts[-1].counts.unscored:
                finding += f" That leaves out {counted(unscored, 'unscored case')} of {self.runs[-1].name}."
            return finding
        run = self.runs[self.began]
        name = f"{run.name} (commit {run.origin.short_commit})" if run.origin.commit else run.name
        size = f"about {points(fall.before - fall.after, signed=False)} points"
        size += f", from {percent(fall.before)} to {percent(fall.after)}"
        if self.began == fall.end:
            return f"The pass rate fell at {name}, by {size}."
        return (
            f"A slow decline began at about {name}. By {self.runs[fall.end].name} the pass rate lost {size}."
        )

    @cached_property
    def flips(self) -> Rows:
        """For each case that is followed, how often it went from pass to fail or back under one judge."""
        flips = np.zeros(self._codes.shape[1], dtype=np.intp)
        for stretch in self._stretches:
            last = np.full(len(flips), Verdict.NO_VERDICT, dtype=np.int8)
            for codes in self._codes[stretch]:
                flips += codes + last == Verdict.PASS + Verdict.FAIL
                np.copyto(last, codes, where=codes <= Verdict.FAIL.value)
        return flips

    @cached_property
    def flipping_rows(self) -> Rows:
        """In the reference run, those that flip most first."""
        steps = len(self.runs) - 1
        rows = np.flatnonzero(self.flips >= max(min(FEWEST_FLIPS, steps), 2, FLIPPING_SHARE * steps))
        return rows[np.argsort(-self.flips[rows], kind="stable")]

    @property
    def flipping_title(self) -> str:
        cases = len(self.flipping_rows)
        return f"{counted(cases, 'case')} {'keeps' if cases == 1 else 'keep'} flipping"

    def flipping_cases(self, page: slice = slice(None)) -> list[FlippingCase]:
        run = self.runs[self.timeline.reference]
        rows = self.flipping_rows[page]
        return [
            FlippingCase(
                case_id,
                record.get("input", ""),
                int(self.flips[row]),
                "".join(MARKS[Verdict(code)] or "·" for code in self._codes[-RECENT_RUNS:, row]),
            )
            for row, case_id, record in zip(rows, run.ids.iloc[rows], run.texts.page(rows), strict=True)
        ]

    def flipping_table(self, page: slice, input_length: int) -> pd.DataFrame:
        rows = [
            (case.id, shortened(case.input, input_length), case.recent, f"{case.flips:,}")
            for case in self.flipping_cases(page)
        ]
        table = pd.DataFrame(rows, columns=["Case", "Input", LATEST, "Flips"])
        return table if table["Input"].ne("").any() else table.drop(columns="Input")

    @cached_property
    def warnings(self) -> list[str]:
        remarks = [
            (each.run.name, warning)
            for each in self.verdicts
            for warning in dict.fromkeys(
                [*policy_warnings(each), *run_warnings(each.run, each.gating_metrics)]
            )
        ]
        reference = self.runs[self.timeline.reference].name
        remarks += [
            (run.name, f"No case pairs with one of {reference}, so the trend leaves it out.")
            for run, rows in zip(self.runs, self.timeline.rows, strict=True)
            if rows.max() == ABSENT
        ]
        return [*self.left_out, *each_once(remarks, len(self.runs), some_names)]

    def to_dict(self) -> dict[str, Any]:
        """What `evalcore history --json` prints."""
        metrics: list[dict[str, Any]] = [{} for _ in self.runs]
        for position, name, mean, rate in (
            self.metrics.astype(object).where(self.metrics.notna(), None).to_numpy()
        ):
            metrics[position][name] = {"pass_rate": rate, "mean": mean}
        runs = [
            {
                "name": run.name,
                "date": run.origin.date or None,
                "commit": run.origin.commit or None,
                **asdict(verdicts.counts),
                "pass_rate": rate.share,
                "low": rate.low,
                "high": rate.high,
                "incomplete": bool(run.incomplete),
                "metrics": by_metric,
                "changes": [{"kind": change.kind, "text": change.text} for change in changes],
            }
            for run, verdicts, rate, by_metric, changes in zip(
                self.runs, self.verdicts, self.rates, metrics, self.changes, strict=True
            )
        ]
        decline = None
        if (fall := self.decline) and self.began is not None:
            decline = {
                "began": self.runs[self.began].name,
                "until": self.runs[fall.end].name,
                "slow": self.began != fall.end,
                "before": fall.before,
                "after": fall.after,
            }
        return {
            "runs": runs,
            "finding": self.headline,
            "decline": decline,
            "flipping": [{"id": case.id, "flips": case.flips} for case in self.flipping_cases()],
            "warnings": self.warnings,
        }
