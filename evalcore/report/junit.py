"""A check as JUnit XML: one suite for the gate, and one with a test a case."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

import numpy as np

from evalcore.analysis.check import Check
from evalcore.analysis.gate import Status
from evalcore.policy.verdicts import State
from evalcore.wording import xml_safe

PAGE_SIZE = 2000


def _suite(root: Element, name: str, tests: int, failures: int, errors: int) -> Element:
    return SubElement(
        root, "testsuite", name=name, tests=str(tests), failures=str(failures), errors=str(errors)
    )


def junit_xml(check: Check) -> str:
    run, gate, root = check.run, check.gate, Element("testsuites", name="evalcore")
    suite = _suite(root, "gate", 1, int(gate.status is Status.FAILS), int(gate.status is Status.UNUSABLE))
    test = SubElement(suite, "testcase", classname=run.name, name="gate")
    if not check.holds:
        SubElement(test, "failure" if gate.status is Status.FAILS else "error", message=check.sentence)
    SubElement(test, "system-out").text = "\n".join([check.sentence, *check.warnings])

    suite = _suite(root, run.name, len(run), gate.counts.failed, gate.counts.unscored)
    tests = [SubElement(suite, "testcase", classname=run.name, name=case_id) for case_id in run.ids.tolist()]
    not_passing = np.flatnonzero(~check.verdicts.passed)
    for start in range(0, len(not_passing), PAGE_SIZE):
        for case in check.cases(not_passing[start : start + PAGE_SIZE]):
            fault = SubElement(
                tests[case.row], "failure" if case.state is State.FAIL else "error", message=case.cause
            )
            fault.text = "\n".join(f"{found.metric}: {found.reason}" for found in case.causes if found.reason)
    indent(root)
    return xml_safe(f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, "unicode")}\n')
