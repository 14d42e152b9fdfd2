"""Files to read, and ways to compare what was read."""

import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest

from evalcore.errors import InputError
from evalcore.importers import Upload, load
from evalcore.policy.rules import Policy
from evalcore.policy.verdicts import apply_policy

FIXTURES = Path(__file__).parent / "fixtures"


def upload(content, name="file"):
    """From bytes, text, or a value to write as JSON."""
    content = content if isinstance(content, str | bytes) else json.dumps(content)
    return Upload(name, content.encode() if isinstance(content, str) else content)


def document(name):
    return json.loads((FIXTURES / name).read_text("utf-8"))


def refusal(content, **options):
    with pytest.raises(InputError) as raised:
        load(upload(content), **options)
    return str(raised.value)


def zipped(members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def plain(values):
    return None if values is None else np.where(np.isnan(values), None, np.round(values, 9)).tolist()


def scores(run):
    return {name: plain(metric.scores) for name, metric in run.metrics.items()}


def labels(run):
    return {scope: plain(given.values) for scope, given in run.labels.items()}


def texts(run, key):
    return [record.get(key) for record in run.records()]


def counts(run):
    found = apply_policy(run, Policy.of(run)).counts
    return found.passed, found.failed, found.unscored


def everything(run):
    """All that a run holds, as values that compare."""
    return {
        "about": (run.name, run.source, run.real_ids),
        "ids": run.ids.tolist(),
        "scores": scores(run),
        "metrics": {
            name: (
                metric.info,
                [plain(part) for part in (metric.strict_answers, metric.repeats, metric.recorded)],
                [] if metric.not_applicable is None else np.flatnonzero(metric.not_applicable).tolist(),
            )
            for name, metric in run.metrics.items()
        },
        "texts": [{key: text for key, text in record.items() if text} for record in run.records()],
        "tags": {tag: run.tags[tag].astype("str").fillna("").tolist() for tag in run.tags},
        "groups": None if run.groups is None else run.groups.fillna("").tolist(),
        "labels": labels(run),
        "label sources": {scope: (given.source, given.growing) for scope, given in run.labels.items()},
    }
