"""However a file is damaged, it is read into a sound run or refused with a message."""

import json
import random

import numpy as np
import pytest

from evalcore.errors import InputError
from evalcore.exporters import WRITERS, export_bytes
from evalcore.importers import load, read
from evalcore.importers.archive import Archive
from evalcore.policy.rules import Policy
from tests.importers.given import FIXTURES, upload, zipped

ROUNDS = 40
ODD_VALUES = [
    None,
    "",
    " ",
    "x",
    "7",
    True,
    -1,
    1e308,
    10**400,
    float("nan"),
    [],
    [None],
    [[1]],
    {},
    {"a": {}},
]
ODD_BYTES = [
    b'"',
    b",",
    b";",
    b"\n",
    b"\r",
    b"\0",
    b"\xff",
    b"[",
    b"{",
    b"-",
    b"1e999",
    b"%",
    b"\\ud800",
    b"",
]

OWN = load(FIXTURES / "inspect_graded.json")
PHOENIX = {"example_id": "e", "annotations": [{"name": "a", "score": 1, "annotator_kind": "LLM"}]}
SAMPLES = {path.name: path.read_bytes() for path in sorted(FIXTURES.iterdir())} | {
    **{f"export{extension}": export_bytes(OWN, Policy.of(OWN), extension) for extension in WRITERS},
    "langfuse.csv": b"trace_id,name,value,source,data_type\nt,a,1,EVAL,NUMERIC\nt,a,0,ANNOTATION,BOOLEAN\n",
    "langsmith.csv": b"inputs.q,outputs.a,feedback.a,example_id\nWhy?,So.,1,e\nWhy?,No.,0,e\n",
    "phoenix.json": json.dumps([PHOENIX, PHOENIX | {"example_id": "f"}]).encode(),
}


def with_odd_bytes(data, rng):
    start = rng.randrange(len(data) + 1)
    stop = start + rng.choice([0, 1, 1, 1, 8, 200, len(data)])
    return data[:start] + rng.choice([*ODD_BYTES, rng.randbytes(1), data[start:stop] * 2]) + data[stop:]


def with_odd_value(value, rng):
    keys = list(value) if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    if not keys or rng.random() < 0.08:
        return rng.choice(ODD_VALUES)
    key = rng.choice([key for key in keys for _ in range(10 if isinstance(value[key], dict | list) else 1)])
    if rng.random() < 0.05:
        del value[key]
    else:
        value[key] = with_odd_value(value[key], rng)
    return value


def mutated(name, data, rng):
    """Mostly inside the syntax, so that the damage gets past the parser or the checksum."""
    if rng.random() < 0.3:
        return with_odd_bytes(data, rng)
    if name.endswith(".json"):
        return json.dumps(with_odd_value(json.loads(data), rng)).encode()
    if name.endswith(".jsonl"):
        lines = data.splitlines()
        at = rng.randrange(len(lines))
        return b"\n".join([*lines[:at], mutated(".json", lines[at], rng), *lines[at + 1 :]])
    if data.startswith(b"PK"):
        archive = Archive(data)
        members = {member: archive.read(member) for member in archive.names}
        member = rng.choice(archive.names)
        return zipped(members | {member: mutated(member, members[member], rng)})
    return with_odd_bytes(with_odd_bytes(data, rng), rng)


@pytest.mark.parametrize("name", SAMPLES)
def test_a_damaged_file_is_read_or_explained(name):
    for seed in range(ROUNDS):
        try:
            preview = read(upload(mutated(name, SAMPLES[name], random.Random(f"{name} {seed}"))))
        except InputError as error:
            assert str(error).startswith("file: ") and len(str(error)) < 1000, seed
            continue
        assert preview.runs or preview.questions, seed
        for run in [] if preview.questions else preview.runs:
            assert run.ids.is_unique and len(list(run.records())) == len(run), seed
            for metric in run.metrics.values():
                assert np.all(np.isnan(metric.scores) | (metric.scores >= 0) & (metric.scores <= 1)), seed
            assert export_bytes(run, Policy.of(run), ".jsonl").count(b"\n") == len(run) + 1, seed
