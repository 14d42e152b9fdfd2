"""A policy as YAML to paste into a promptfoo configuration."""

import json
from typing import Any

from evalcore.policy.decision import Basis, Decision
from evalcore.policy.rules import Rule
from evalcore.report.deepeval_text import CAUTION
from evalcore.scale import DECIMALS

# promptfoo's nearest assertion for a metric that was scored elsewhere.
ASSERTIONS = {
    "answer_relevancy": "answer-relevance",
    "faithfulness": "context-faithfulness",
    "contextual_relevancy": "context-relevance",
    "geval": "g-eval",
}
# Where `threshold` is a minimum score. On others it is ignored, or is a cost, a time or a distance.
SCORED = {
    *ASSERTIONS.values(),
    *("llm-rubric", "search-rubric", "context-recall", "similar", "classifier", "javascript", "python"),
    *("rouge-n", "bleu", "gleu", "meteor", "pi"),
}


def _own_line(rule: Rule, basis: Basis) -> float | None:
    return None if rule.line is None else round(basis.scale.to_own(rule.line), DECIMALS)


def _assertion(name: str, rule: Rule, basis: Basis) -> dict[str, Any] | None:
    definition = basis.definition
    kind = str(definition.get("type", name.lower().replace(" ", "_")))
    if (assertion := ASSERTIONS.get(kind, kind)) not in SCORED or basis.scale.lower_is_better:
        return None
    steps = definition.get("evaluation_steps")
    value = " ".join(map(str, steps)) if steps else definition.get("criteria", definition.get("value"))
    # A counterpart scores from 0 to 1, whatever scale the tuned metric had.
    threshold = _own_line(rule, basis) if assertion == kind else rule.line
    fields = {"type": assertion, "metric": name, "value": value, "threshold": threshold}
    fields["weight"] = None if rule.gates else 0  # With no weight, an assertion is scored and never fails.
    return {key: item for key, item in fields.items() if item is not None}


def promptfoo_text(decision: Decision) -> str:
    assertions, remarks = [], []
    for name, rule in decision.policy.rules.items():
        basis = decision.tuned_on.get(name, Basis())
        if fields := _assertion(name, rule, basis):
            # JSON's quoting is YAML's too, so a name cannot start a line of its own.
            lines = "\n      ".join(f"{key}: {json.dumps(value)}" for key, value in fields.items())
            assertions.append(f"\n    - {lines}")
        else:
            bound = "at most" if basis.scale.lower_is_better else "at least"
            wanted = f"{bound} {_own_line(rule, basis)} on {basis.scale}" if rule.gates else "weight: 0"
            remarks.append(f"# {json.dumps(name)}: {wanted}\n")
    text = f"{CAUTION}defaultTest:\n  assert:{''.join(assertions) or ' []'}\n"
    if remarks:
        text += f"\n# Apply these in assertions of your own:\n{''.join(remarks)}"
    return text
