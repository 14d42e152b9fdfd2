"""A policy as text to paste into DeepEval or promptfoo."""

import json
from typing import Any

from evalcore.policy.blends import weights_text
from evalcore.policy.decision import Decision, ScoringSetup
from evalcore.policy.rules import Policy, Rule
from evalcore.scale import DECIMALS, Scale

# By the name that DeepEval reports, in lower case. Each of these can be built from a threshold alone.
CLASSES = {
    name.lower(): name.replace(" ", "") + "Metric"
    for name in (
        "Answer Relevancy",
        "Faithfulness",
        "Contextual Precision",
        "Contextual Recall",
        "Contextual Relevancy",
        "Hallucination",
        "Bias",
        "Toxicity",
        "Exact Match",
        "Pattern Match",
    )
}
CAUTION = (
    "# A threshold holds for the judge and prompt it was tuned on.\n# With others, check it on labels.\n"
)
WITHOUT_STRICT = ("ExactMatchMetric", "PatternMatchMetric")
TURNED_IN_4_2 = ("hallucination", "bias", "toxicity", "misuse")
SHARED_SETTINGS = ("pattern", "ignore_case", "penalize_ambiguous_claims", "evaluation_steps", "criteria")


def _caution(decision: Decision) -> str:
    taught = (name for name, setup in decision.tuned_on.items() if setup.definition.get("examples"))
    lines = (
        f"# {json.dumps(name)} was tuned with labelled examples, which this leaves out.\n" for name in taught
    )
    return CAUTION + "".join(lines)


def _kind(name: str, setup: ScoringSetup) -> str:
    return str(setup.definition.get("type", name)).lower().replace("_", " ")


def _threshold_arguments(rule: Rule, scale: Scale, has_strict: bool = True) -> dict[str, Any]:
    threshold = rule.threshold if has_strict else rule.effective_threshold
    if threshold is not None and scale.lower_is_better:
        threshold = round(1 - threshold, DECIMALS)
    switches = {"strict_mode": rule.strict and has_strict, "flaky": rule.flaky}
    return {"threshold": threshold} | {switch: True for switch, on in switches.items() if on}


def _constructor(
    name: str, rule: Rule, setup: ScoringSetup, scale: Scale, old: bool
) -> tuple[str, dict[str, str]] | None:
    """A class and the source of its arguments, where the decision says enough to build the metric."""
    kind = _kind(name, setup)
    definition = setup.definition
    arguments = {key: repr(definition[key]) for key in SHARED_SETTINGS if key in definition}
    if kind == "geval" and "evaluation_params" in definition and arguments:
        class_name = "GEval"
        fields = ", ".join(f"SingleTurnParams({field!r})" for field in definition["evaluation_params"])
        arguments = {
            "name": repr(name.removesuffix(" [GEval]")),
            "evaluation_params": f"[{fields}]",
            **arguments,
        }
        if bands := definition.get("rubric"):
            arguments["rubric"] = f"[{', '.join(f'Rubric(**{band!r})' for band in bands)}]"
    elif kind in CLASSES and (kind != "pattern match" or "pattern" in definition):
        class_name = CLASSES[kind]
    else:
        return None
    direction = scale if old and kind in TURNED_IN_4_2 else Scale()
    settings = _threshold_arguments(rule, direction, class_name not in WITHOUT_STRICT)
    return class_name, arguments | {key: repr(value) for key, value in settings.items()}


def _scored_rules(policy: Policy) -> dict[str, Rule]:
    names = [*policy.rules, *policy.parts(policy.blends)]
    return {name: policy.rule(name) for name in names if name not in policy.blends}


BLENDS_PASS = """

def blends_pass(scores):
    return all(
        round(sum(scores[part] * weight for part, weight in weights.items()) / sum(weights.values()), 9)
        >= threshold
        for weights, threshold in blends.values()
    )
"""


def _deepeval_blends(policy: Policy) -> str:
    gating = [name for name in policy.gating if name in policy.blends]
    if not gating:
        return ""
    lines = []
    for name in gating:
        weights = {part: weight for part, weight in policy.blends[name].items() if weight}
        lines.append(f"    {name!r}: ({weights!r}, {policy.rule(name).effective_threshold}),\n")
    return (
        "\n# DeepEval has no blend, so also assert blends_pass(scores) on each case.\n"
        "# Give it each part's score by name, from 0 to 1 with 1 best.\n"
        f"blends = {{\n{''.join(lines)}}}\n{BLENDS_PASS}"
    )


def deepeval_text(decision: Decision) -> str:
    rules = _scored_rules(decision.policy)
    setups = {name: decision.tuned_on.get(name, ScoringSetup()) for name in rules}
    old = any(
        decision.policy.scale(name).lower_is_better and _kind(name, setup) in TURNED_IN_4_2
        for name, setup in setups.items()
    )
    classes = set()
    metrics = []
    others = []
    for name, rule in rules.items():
        scale = decision.policy.scale(name)
        if built := _constructor(name, rule, setups[name], scale, old):
            classes.add(built[0])
            lines = "".join(f"        {key}={source},\n" for key, source in built[1].items())
            metrics.append(f"    {built[0]}(\n{lines}    ),\n")
        else:
            others.append(f"    {name!r}: {_threshold_arguments(rule, scale)!r},\n")

    body = "".join(metrics)
    version = (
        "up to 4.1, where Bias, Toxicity, Hallucination and Misuse take a maximum" if old else "4.2 and later"
    )
    imports = [
        f"from deepeval.metrics import {', '.join(sorted(classes))}\n" if classes else "",
        "from deepeval.metrics.g_eval import Rubric\n" if "Rubric(**" in body else "",
        "from deepeval.test_case import SingleTurnParams\n" if "GEval" in classes else "",
    ]
    text = f"# For DeepEval {version}.\n{_caution(decision)}{''.join(imports)}\nmetrics = [\n{body}]\n"
    if others:
        text += "\n# For the rest: YourMetric(..., **settings[name])\n"
        text += f"settings = {{\n{''.join(others)}}}\n"
    return text + _deepeval_blends(decision.policy)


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


def _own_threshold(rule: Rule, scale: Scale) -> float | None:
    return (
        None if rule.effective_threshold is None else round(scale.to_own(rule.effective_threshold), DECIMALS)
    )


def _assertion(name: str, rule: Rule, setup: ScoringSetup, scale: Scale) -> dict[str, Any] | None:
    definition = setup.definition
    kind = str(definition.get("type", name.lower().replace(" ", "_")))
    if (assertion := ASSERTIONS.get(kind, kind)) not in SCORED or scale.lower_is_better:
        return None
    steps = definition.get("evaluation_steps")
    value = " ".join(map(str, steps)) if steps else definition.get("criteria", definition.get("value"))
    # A counterpart scores from 0 to 1, whatever scale the tuned metric had.
    threshold = _own_threshold(rule, scale) if assertion == kind else rule.effective_threshold
    fields = {"type": assertion, "metric": name, "value": value, "threshold": threshold}
    fields["weight"] = None if rule.gates else 0  # With no weight, an assertion is scored and never fails.
    return {key: item for key, item in fields.items() if item is not None}


def _assertion_set(decision: Decision, blend: str) -> dict[str, Any] | None:
    """With a threshold, promptfoo holds a set's weighted mean against it, and no longer each member."""
    policy = decision.policy
    members = []
    for part in policy.parts([blend]):
        fields = _assertion(part, Rule(), decision.tuned_on.get(part, ScoringSetup()), Scale())
        if fields is None or policy.scale(part) != Scale():
            return None
        members.append(fields | {"weight": policy.blends[blend][part]})
    threshold = policy.rule(blend).effective_threshold
    # promptfoo takes a threshold of 0 for none, and would let each member fail the case.
    return (
        {"type": "assert-set", "metric": blend, "threshold": threshold, "assert": members}
        if threshold
        else None
    )


def _yaml_item(fields: dict[str, Any], indent: str = "\n    ") -> str:
    # JSON's quoting is YAML's too, so a name cannot start a line of its own.
    lines = [
        f"{key}:{''.join(_yaml_item(member, indent + '    ') for member in value)}"
        if key == "assert"
        else f"{key}: {json.dumps(value)}"
        for key, value in fields.items()
    ]
    return f"{indent}- " + f"{indent}  ".join(lines)


def promptfoo_text(decision: Decision) -> str:
    policy = decision.policy
    assertions = []
    remarks = []
    in_sets = set()
    for name in (name for name in policy.gating if name in policy.blends):
        if fields := _assertion_set(decision, name):
            assertions.append(_yaml_item(fields))
            in_sets.update(policy.parts([name]))
        else:
            remarks.append(
                f"# {json.dumps(name)}: at least {policy.rule(name).effective_threshold} for"
                f" {json.dumps(weights_text(policy.blends[name]))}, each from 0 to 1 with 1 best\n"
            )
    for name, rule in _scored_rules(policy).items():
        if name in in_sets and not rule.gates:
            continue
        setup = decision.tuned_on.get(name, ScoringSetup())
        scale = policy.scale(name)
        if fields := _assertion(name, rule, setup, scale):
            assertions.append(_yaml_item(fields))
        else:
            bound = "at most" if scale.lower_is_better else "at least"
            wanted = f"{bound} {_own_threshold(rule, scale)} on {scale}" if rule.gates else "weight: 0"
            remarks.append(f"# {json.dumps(name)}: {wanted}\n")
    text = f"{_caution(decision)}defaultTest:\n  assert:{''.join(assertions) or ' []'}\n"
    if remarks:
        text += f"\n# Apply these in assertions of your own:\n{''.join(remarks)}"
    return text
