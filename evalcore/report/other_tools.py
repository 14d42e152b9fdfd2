"""A policy as text to paste into DeepEval or promptfoo."""

import json
from typing import Any

from evalcore.policy.decision import Decision, ScoringSetup
from evalcore.policy.rules import Rule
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


def deepeval_text(decision: Decision) -> str:
    setups = {name: decision.tuned_on.get(name, ScoringSetup()) for name in decision.policy.rules}
    old = any(
        decision.policy.scale(name).lower_is_better and _kind(name, setup) in TURNED_IN_4_2
        for name, setup in setups.items()
    )
    classes = set()
    metrics = []
    others = []
    for name, rule in decision.policy.rules.items():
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
    text = f"# For DeepEval {version}.\n{CAUTION}{''.join(imports)}\nmetrics = [\n{body}]\n"
    if others:
        text += "\n# For the rest: YourMetric(..., **settings[name])\n"
        text += f"settings = {{\n{''.join(others)}}}\n"
    return text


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


def promptfoo_text(decision: Decision) -> str:
    assertions = []
    remarks = []
    for name, rule in decision.policy.rules.items():
        setup = decision.tuned_on.get(name, ScoringSetup())
        scale = decision.policy.scale(name)
        if fields := _assertion(name, rule, setup, scale):
            # JSON's quoting is YAML's too, so a name cannot start a line of its own.
            lines = "\n      ".join(f"{key}: {json.dumps(value)}" for key, value in fields.items())
            assertions.append(f"\n    - {lines}")
        else:
            bound = "at most" if scale.lower_is_better else "at least"
            wanted = f"{bound} {_own_threshold(rule, scale)} on {scale}" if rule.gates else "weight: 0"
            remarks.append(f"# {json.dumps(name)}: {wanted}\n")
    text = f"{CAUTION}defaultTest:\n  assert:{''.join(assertions) or ' []'}\n"
    if remarks:
        text += f"\n# Apply these in assertions of your own:\n{''.join(remarks)}"
    return text
