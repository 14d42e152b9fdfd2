"""The suite file: TOML, with one [[metric]] table per metric."""

import sys
import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import tomli_w
from pydantic import BaseModel, ConfigDict, StrictBool, ValidationError

from evalcore.errors import InputError
from evalcore.metrics.base import MetricConfig
from evalcore.metrics.catalogue import metric_class
from evalcore.metrics.scorer import first_problem

VERSION = 1
SCORE_ONLY = "none"
CODE_SETTINGS = ("function", "expected_schema")  # May be written "module:name".


class _CommonSettings(BaseModel):
    """What every metric takes. The other keys of a table are the metric's own settings."""

    model_config = ConfigDict(extra="allow")

    type: str
    name: str | None = None
    threshold: Any = None
    strict_mode: StrictBool = False
    flaky: StrictBool = False
    ask_strict: StrictBool = True
    skip_on_missing_params: StrictBool = False
    model: str | None = None
    # DeepEval's, accepted so that its arguments can be copied. A run always keeps its reasons.
    include_reason: StrictBool = True
    verbose_mode: StrictBool = False
    async_mode: StrictBool = True


def read_suite(path: Path) -> list[MetricConfig]:
    """A suite given by path is trusted like a test file: it may name Python code in or beside its folder."""
    try:
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"The suite {path} cannot be read: {error.strerror}.") from error
    return parse_suite(content, str(path), code_folder=path.absolute().parent)


def parse_suite(content: bytes, source: str, code_folder: Path | None = None) -> list[MetricConfig]:
    try:
        fields = tomllib.loads(content.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise InputError(f"{source} is not UTF-8 text; save it as UTF-8.") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{source} is not valid TOML: {error}.") from None
    tables = fields.pop("metric", None)
    if fields.pop("version", VERSION) != VERSION:
        raise InputError(f"{source} is for a newer evalcore; upgrade evalcore to read it.")
    if not (tables and isinstance(tables, list) and all(isinstance(table, dict) for table in tables)):
        raise InputError(f"{source} has no metrics; give each one a [[metric]] table with a name and a type.")
    if fields:
        raise InputError(
            f"{source} has {next(iter(fields))!r} outside a [[metric]] table. It holds only metrics; the "
            "judge is set in the environment."
        )
    metrics = []
    for number, table in enumerate(tables, 1):
        try:
            metrics.append(metric_from(table, code_folder))
        except InputError as error:
            raise InputError(f"{source}, metric {table.get('name', number)!r}: {error}") from None
    return metrics


def metric_from(table: Mapping[str, Any], code_folder: Path | None = None) -> MetricConfig:
    try:
        common = _CommonSettings.model_validate(table)
    except ValidationError as error:
        raise InputError(first_problem(error, "")) from None
    settings = dict(common.model_extra or {})
    for key in CODE_SETTINGS:
        if isinstance(settings.get(key), str) and not settings[key].lstrip().startswith("{"):
            settings[key] = _load_code(settings[key], code_folder)
    scorer = metric_class(common.type).scorer_type(**settings)
    scorer.require_settings()
    threshold = scorer.default_threshold if common.threshold is None else common.threshold
    return MetricConfig(
        scorer.default_name if common.name is None else common.name.strip(),
        scorer,
        None if str(threshold).lower() == SCORE_ONLY else threshold,
        strict=common.strict_mode,
        flaky=common.flaky,
        model=common.model,
        ask_strict=common.ask_strict or common.strict_mode,
        skip_on_missing_params=common.skip_on_missing_params,
    )


def table_of(metric: MetricConfig) -> dict[str, Any]:
    """The table that `metric_from` reads back, without what is at its default."""
    common = _CommonSettings(
        type=metric.scorer.type,
        name=metric.name,
        threshold=SCORE_ONLY if metric.threshold is None else metric.threshold,
        strict_mode=metric.strict,
        flaky=metric.flaky,
        ask_strict=metric.ask_strict,
        skip_on_missing_params=metric.skip_on_missing_params,
        model=metric.model if isinstance(metric.model, str) else None,
    )
    return {"name": metric.name} | common.model_dump(exclude_defaults=True) | metric.scorer.settings


def suite_text(metrics: Sequence[MetricConfig]) -> str:
    return tomli_w.dumps({"version": VERSION, "metric": [table_of(metric) for metric in metrics]})


def _load_code(name: str, folder: Path | None) -> Any:
    if folder is None:
        raise InputError(f"{name!r} names Python code, which only `evalcore score` runs.")
    sys.path.insert(0, str(folder))
    try:
        return resolve_name(name)
    except Exception as error:
        raise InputError(
            f'{name!r} cannot be loaded ({type(error).__name__}: {error}); write "module:name", with the '
            "module beside the suite."
        ) from error
    finally:
        sys.path.remove(str(folder))
