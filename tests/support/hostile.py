"""A run whose every text and name would do something, if it were taken for HTML or Markdown."""

from evalcore.exporters import write_results
from evalcore.run import MetricInfo, MetricScores
from tests.support.runs import floats, make_run

HOSTILE = (
    '</script><img src=/leak onerror="window.ran=1"> ![i](/leak) [l](/leak) `|` [red]x[/red] '
    "www.leak.invalid http://leak.invalid a@leak.invalid :smile: :red[r] $m$ **b** -> ]]> \x1b[0m"
)


def write_hostile_results(folder, metric=HOSTILE, name="hostile", shift=0):
    rows = range(40)
    scores = [None if row == 1 else (row + shift) % 40 / 40 for row in rows]
    info = MetricInfo(metric, judge=HOSTILE, definition={"type": "geval", "evaluation_steps": [HOSTILE]})
    texts = {
        field: [f"{HOSTILE} {row}" for row in rows]
        for field in ("input", "actual_output", f"reason.{metric}")
    }
    texts["context"] = [[HOSTILE]] * 40
    texts[f"claims.{metric}"] = [
        [{"text": HOSTILE, "verdict": HOSTILE, "good": False, "reason": HOSTILE}]
    ] * 40
    run = make_run(
        {
            metric: MetricScores(info, floats(scores)),
            "plain": MetricScores(MetricInfo("plain", threshold=None), floats([1] * 40)),
        },
        name=f"{HOSTILE} {name}",
        ids=[f"{row} {HOSTILE}" for row in rows],
        labels=[row >= 18 for row in rows],
        tags={HOSTILE: [f"{HOSTILE} {row % 2}" for row in rows]},
        texts=texts,
    )
    write_results(run, folder / f"{name}.jsonl")
    return folder / f"{name}.jsonl"
