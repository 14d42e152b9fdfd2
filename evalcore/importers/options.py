"""What a user can say about a file that the file does not say itself."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from evalcore.scale import Scale


@dataclass(frozen=True)
class ImportOptions:
    scales: Mapping[str, Scale] = field(default_factory=dict)  # By metric. These overrule the file.
    common_scale: Scale | None = None  # For each other metric whose scale the file leaves open.
    default_scales: Mapping[str, Scale] = field(default_factory=dict)  # A policy's; the weakest of the three.
    lower_is_better: Mapping[str, bool] = field(default_factory=dict)
    words: Mapping[str, float | None] = field(default_factory=dict)  # None leaves the case unscored.
    columns: Mapping[str, str] = field(default_factory=dict)  # A table's header to its role.
    ignored: frozenset[str] = frozenset()  # Metrics to leave out.
    sheet: str | None = None
    run: str | None = None  # Which of several: a name, a part of one, or a number from 1.
    encoding: str | None = None
    merge_repeats: bool = False  # Rows with one id are repeats of one case.
    unscore_outside: bool = False  # A score outside its scale becomes an error on that case.
