"""A judge with no key: does a text entail a statement? Its answers are cached like any other."""

import re
from dataclasses import dataclass
from pathlib import Path

from evalcore.judge.client import JudgeClient
from evalcore.judge.entailment_model import from_extra, load

DEFAULT_MODEL = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
METHOD = 1  # Part of every key. It goes up with any change to how texts are windowed or shown to the model.
FEWEST_WORDS = 3
LIST_ITEM = re.compile(r"^[ \t]*(?:[-*•]|\d{1,2}[.)])[ \t]+", re.MULTILINE)
# "2 p.m. Eastern" is one sentence. Two sentences read as one do less harm than one cut in two.
OPEN_ENDED = re.compile(r"\b[a-z]\.[a-z]\.$", re.IGNORECASE)


@dataclass(frozen=True)
class Entailment:
    """The model's probabilities for one statement, where the passages come nearest to entailing it."""

    entailed: float
    contradicted: float
    passage: int | None  # None where the passages were read together.

    @property
    def neutral(self) -> float:
        return max(0.0, 1 - self.entailed - self.contradicted)

    @property
    def is_entailed(self) -> bool:
        return self.entailed > 0.5


def well_formed(text: str) -> str:
    """Tokenizers refuse half of a cut emoji."""
    return text.encode(errors="replace").decode()


def judge_name(model: str) -> str:
    """A folder goes by its last part, so that a results file holds no path of this machine."""
    return folder.name if (folder := _folder(model)) else model


async def check_entailment(
    client: JudgeClient, model: str, passages: list[str], statements: list[str], question: str | None
) -> list[Entailment]:
    """One result per statement. With a question, passages and statements are read as answers to it."""
    source = _source(model)

    def work() -> list[tuple[float, float, int | None]]:
        return load(*source).check_entailment(
            [*map(well_formed, passages)], statements, well_formed(question or "")
        )

    rows = await client.compute(judge_name(model), [METHOD, source, passages, statements, question], work)
    return [Entailment(*row) for row in rows]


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


def is_fragment(text: str) -> bool:
    """A bare "No." or "$45" says nothing without its neighbour or its question."""
    return len(text.split()) < FEWEST_WORDS


def sentences(text: str) -> list[str]:
    """Sentences and list items. A fragment joins the sentence after it, or at the end the one before."""
    segment = from_extra("sentencex").segment
    found: list[str] = []
    fragment = ""
    for block in LIST_ITEM.split(well_formed(text)):
        for part in segment("en", block):
            fragment = " ".join([*fragment.split(), *part.split()])
            if not (is_fragment(fragment) or OPEN_ENDED.search(fragment)):
                found.append(fragment)
                fragment = ""
    if fragment:
        before = [found.pop()] if found and is_fragment(fragment) else []
        found.append(" ".join([*before, fragment]))
    return found
