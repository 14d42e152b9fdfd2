"""What a column is for. A role is written as the header that evalcore's own table would give it."""

import re
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

from evalcore.errors import InputError
from evalcore.run import CASE_FIELDS

# What marks evalcore's own exports.
FORMAT = "evalcore-results"
VERSION = 1
SETTINGS_COLUMN = "evalcore_settings"
FORMULA_START = r"'*[=+\-@\t\r]"  # With the quotes, so that text which opens with one comes back whole.
METRIC_TEXTS = ("reason", "error", "strict_reason", "claims")

# These may name a metric after a dot.
METRIC_KINDS = (
    "score",
    "reason",
    "error",
    "threshold",
    "recorded",
    "label",
    "label_source",
    "label_draw",
    "strict_score",
    "strict_reason",
    "claims",
    "repeats",
    "applicable",
    "annotator",
)
CASE_KINDS = ("id", *CASE_FIELDS, "group", "tag", "metadata", "metric", "repeat", "run", "ignore")
SHARED_KINDS = ("tag", "metadata", "ignore")  # Any number of columns can have these.

# Other names for a role, the likeliest first. One stands in only where no column has the role's own name.
ALIASES = {
    "id": "case_id test_id test_case_id sample_id example_id trace_id uuid",
    "input": "user_input question query prompt",
    "actual_output": "output response answer completion prediction generated_answer",
    "expected_output": "expected reference ground_truth ground_truths expected_answer target",
    "retrieval_context": "retrieved_contexts contexts retrieved_context",
    "context": "reference_contexts",
    "label": "human_label",
    "repeat": "epoch repetition repetition_number",
    "metric": "metric_name evaluator scorer",
}
_KNOWN = {"id", *CASE_FIELDS, "group", "system", "tags", "label", "metric", "score", "value", "name"}
_KNOWN |= {alias for aliases in ALIASES.values() for alias in aliases.split()}
_RAGAS_METRIC = re.compile(
    r"faithfulness|answer_(relevancy|correctness|similarity)|semantic_similarity|factual_correctness.*"
    r"|(.*_)?context_(precision|recall|relevancy|entity_recall|utilization)(_with.*)?|noise_sensitivity.*"
)
_SPACED_KIND = re.compile(r"^(score|reason|label|error|threshold)[\s:]+(?![\s:.])", re.IGNORECASE)
_SCORE_HEADER = re.compile(r"(scores?|feedback)[._ :]", re.IGNORECASE)


class Role(NamedTuple):
    kind: str
    name: str = ""  # The metric, or what a tag is called.

    def __str__(self) -> str:
        return f"{self.kind}.{self.name}" if self.name else self.kind


def header_key(header: str) -> str:
    """The same for `Actual Output`, `actualOutput` and `actual_output`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", unicodedata.normalize("NFKC", header).strip())
    return re.sub(r"[\s_-]+", "_", spaced).casefold()


def by_key(headers: Iterable[object]) -> dict[str, str]:
    return {header_key(str(header)): str(header) for header in reversed(list(headers))}


def is_known_header(header: str) -> bool:
    return len(header) < 200 and (header_key(header) in _KNOWN or bool(_SCORE_HEADER.match(header)))


def keeps_its_object(key: str) -> bool:
    """A JSON object under such a key is one value, and not a set of columns."""
    return header_key(key) in _KNOWN - {"score", "label"} | {"metadata", "additional_metadata"}


def spelled_role(header: str) -> Role | None:
    """The role that a header spells out, such as `score.Faithfulness` or `Actual Output`."""
    first, dot, name = header.partition(".")
    kind = {"scores": "score", "labels": "label", "reasons": "reason"}.get(
        header_key(first), header_key(first)
    )
    if not dot:
        return Role(kind) if kind in (*METRIC_KINDS, *CASE_KINDS) and header_key(first) == kind else None
    return Role(kind, name.strip()) if kind in (*METRIC_KINDS, "tag") and name.strip() else None


def column_key(header: str) -> Role:
    """The same for headers that name one thing, such as `score.My Metric` and `Score mymetric`."""
    kind, name = spelled_role(_SPACED_KIND.sub(r"\1.", header)) or Role("tag", header)
    return Role(kind, re.sub(r"[\s_]", "", header_key(name)))


def parse_role(text: str) -> Role:
    role = spelled_role(text)
    if role is None:
        common = ", ".join((*CASE_KINDS, *METRIC_KINDS[:6]))
        raise InputError(f"{text!r} is not a column role. The roles are: {common}.")
    return role


def names_ragas_metrics(names: Iterable[str]) -> bool:
    return any(_RAGAS_METRIC.fullmatch(header_key(name)) for name in names)
