"""Small runs, and labels given to them as the Label screen gives them."""

import numpy as np

from evalcore.calibration.labelling import Labelling, Queue
from evalcore.calibration.open_cases import OpenCases
from evalcore.policy.rules import Policy
from evalcore.run import OVERALL
from evalcore.store.labels import LabelSettings
from evalcore.store.run_labels import RunLabels
from evalcore.store.workspace import Workspace
from tests.support.runs import make_run


def answers(texts, labels=None):
    return make_run({"m": np.linspace(0, 1, len(texts))}, texts={"actual_output": list(texts)}, labels=labels)


def numbered(size=30, labels=None):
    return answers([f"answer {number}" for number in range(size)], labels)


def view(run, who="Ana", scope=OVERALL):
    return Labelling(RunLabels.read(Workspace(), run), who, scope, LabelSettings(double_share=0))


def give(run, verdict, queue=Queue.RANDOM, who="Ana", row=None, note="", scope=OVERALL):
    labelling = view(run, who, scope)
    row = labelling.turn(queue, Policy.of(run), OpenCases()).row if row is None else row
    notes = [labelling.note(row, note)] if note else []
    labelling.labels.save(Workspace(), [*notes, labelling.label(row, verdict, queue)])
    return row


def labelled(run):
    return view(run).labels.run
