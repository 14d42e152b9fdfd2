"""What a user should know about a run before trusting its counts."""

from collections.abc import Iterator

from evalcore.importers.preview import Draft, Preview
from evalcore.importers.recorded import differing_rows
from evalcore.policy.rules import Policy
from evalcore.policy.verdicts import apply_policy
from evalcore.run import Run
from evalcore.wording import counted


def cautions_on(run: Run, draft: Draft, preview: Preview) -> Iterator[str]:
    differing = sum(len(differing_rows(metric)) for metric in run.metrics.values())
    if draft.reported_passes is not None:
        counts = apply_policy(run, Policy.of(run)).counts
        if counts.passed != draft.reported_passes:
            yield (
                f"{run.source} passed {counted(draft.reported_passes, 'case')}; "
                f"its scores and thresholds pass {counts.passed:,}."
            )
    if differing:
        yield (
            f"The file's own verdict differs from evalcore's on {counted(differing, 'result')}: here "
            "only the score decides, and an error is not a fail. The Data screen lists them for the open run."
        )
