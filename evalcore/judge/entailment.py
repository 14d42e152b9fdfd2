"""A judge with no key: does a text entail a statement? Its answers are cached like any other."""

from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType

from evalcore.errors import InputError
from evalcore.judge.panel import Asker

DEFAULT_MODEL = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
METHOD = 1  # Part of every key. It goes up with any change to how texts are windowed or shown to the model.


@dataclass(frozen=True)
class Finding:
    """The model's probabilities for one statement, where the passages come nearest to entailing it."""

    entailed: float
    contradicted: float
    passage: int | None  # None where the passages were read together.

    @property
    def neutral(self) -> float:
        return max(0.0, 1 - self.entailed - self.contradicted)

    @property
    def holds(self) -> bool:
        return self.entailed > 0.5


def extra_is_installed() -> bool:
    return all(map(find_spec, ("sentencex", "torch", "transformers")))


def from_extra(module: str) -> ModuleType:
    try:
        return import_module(module)
    except ImportError as error:
        raise InputError(
            f"The entailment judge needs {error.name or module}, which is not installed; add evalcore's "
            "entailment extra, or run: pip install torch transformers sentencex"
        ) from None


def well_formed(text: str) -> str:
    """Tokenizers refuse half of a cut emoji."""
    return text.encode(errors="replace").decode()


def judge_name(model: str) -> str:
    """A folder goes by its last part, so that a results file holds no path of this machine."""
    return folder.name if (folder := _folder(model)) else model


async def weigh(
    asker: Asker, model: str, passages: list[str], statements: list[str], question: str | None
) -> list[Finding]:
    """A finding for each statement. With a question, passages and statements are read as answers to it."""
    source = _source(model)

    def work() -> list[tuple[float, float, int | None]]:
        from evalcore.judge.entailment_model import load

        return load(*source).weigh([*map(well_formed, passages)], statements, well_formed(question or ""))

    rows = await asker.compute(judge_name(model), [METHOD, source, passages, statements, question], work)
    return [Finding(*row) for row in rows]


def _folder(model: str) -> Path | None:
    try:
        path = Path(model).expanduser()
        return path.resolve() if path.is_dir() else None
    except (OSError, RuntimeError):  # No folder can have this name; loading says what is wrong with it.
        return None


def _source(model: str) -> tuple[str, tuple[tuple[str, int, int], ...]]:
    """Where to load from and, for a folder, the state of its files: a retrained model is another judge."""
    if not (folder := _folder(model)):
        return model, ()
    files = ((file.name, file.stat()) for file in sorted(folder.iterdir()) if file.is_file())
    return str(folder), tuple((name, stat.st_size, stat.st_mtime_ns) for name, stat in files)
