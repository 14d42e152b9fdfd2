"""A policy as Python to paste into a DeepEval suite."""

from typing import Any

from evalcore.policy.decision import Basis, Decision
from evalcore.policy.rules import Rule
from evalcore.scale import DECIMALS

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


def _kind(name: str, basis: Basis) -> str:
    return str(basis.definition.get("type", name)).lower().replace("_", " ")


def _threshold_arguments(rule: Rule, basis: Basis, has_strict: bool = True) -> dict[str, Any]:
    line = rule.threshold if has_strict else rule.line
    if line is not None and basis.scale.lower_is_better:
        line = round(1 - line, DECIMALS)
    switches = {"strict_mode": rule.strict and has_strict, "flaky": rule.flaky}
    return {"threshold": line} | {switch: True for switch, on in switches.items() if on}


def _constructor(name: str, rule: Rule, basis: Basis, old: bool) -> tuple[str, dict[str, str]] | None:
    """A class and the source of its arguments, where the decision says enough to build the metric."""
    kind, definition = _kind(name, basis), basis.definition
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
    direction = basis if old and kind in TURNED_IN_4_2 else Basis()
    settings = _threshold_arguments(rule, direction, class_name not in WITHOUT_STRICT)
    return class_name, arguments | {key: repr(value) for key, value in settings.items()}


def deepeval_text(decision: Decision) -> str:
    bases = {name: decision.tuned_on.get(name, Basis()) for name in decision.policy.rules}
    old = any(
        basis.scale.lower_is_better and _kind(name, basis) in TURNED_IN_4_2 for name, basis in bases.items()
    )
    classes, metrics, others = set(), [], []
    for name, rule in decision.policy.rules.items():
        if built := _constructor(name, rule, bases[name], old):
            classes.add(built[0])
            lines = "".join(f"        {key}={source},\n" for key, source in built[1].items())
            metrics.append(f"    {built[0]}(\n{lines}    ),\n")
        else:
            others.append(f"    {name!r}: {_threshold_arguments(rule, bases[name])!r},\n")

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
