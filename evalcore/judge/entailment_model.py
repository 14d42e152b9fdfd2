"""An entailment model from Hugging Face, and the windows through which it reads a text of any length."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from importlib import import_module
from importlib.util import find_spec
from itertools import product
from types import ModuleType

from evalcore.errors import InputError

MAX_TOKENS = 512  # What such models are trained on, even those that accept more.
BATCH_TOKENS = 1024
SLACK_TOKENS = 16  # For special tokens, and for words that are tokenised otherwise at a window's edge.
ANSWER_FRAME = 'The answer to "{question}" is: '

Probabilities = tuple[float, float]  # The probabilities of entailment and of contradiction.

INSTALL_EXTRA = "add evalcore's entailment extra, or run: pip install torch transformers sentencex"


def extra_is_installed() -> bool:
    return all(map(find_spec, ("sentencex", "torch", "transformers")))


def from_extra(module: str) -> ModuleType:
    try:
        return import_module(module)
    except ImportError as error:
        raise InputError(
            f"The entailment judge needs {error.name or module}, which is not installed; {INSTALL_EXTRA}"
        ) from None


class EntailmentModel:
    def __init__(self, source: str) -> None:
        self._torch = from_extra("torch")
        transformers = from_extra("transformers")
        try:
            config = transformers.AutoConfig.from_pretrained(source, trust_remote_code=False)
            self._entails, self._contradicts = _label_columns(source, config.id2label)
            self._tokenizer = transformers.AutoTokenizer.from_pretrained(source, trust_remote_code=False)
            with _download_bars_only():
                self._network = transformers.AutoModelForSequenceClassification.from_pretrained(
                    source, dtype=self._torch.float32, trust_remote_code=False
                ).eval()
        except InputError:
            raise
        except Exception as error:  # The hub, the file formats and each architecture raise their own kinds.
            cause = str(error).strip().partition("\n")[0]
            raise InputError(
                f"The entailment model {source!r} could not be loaded; give its name on Hugging Face, "
                f"which needs a network the first time, or a folder that holds it. {cause}"
            ) from None
        self._limit = min(MAX_TOKENS, self._tokenizer.model_max_length)

    def check_entailment(
        self, passages: list[str], statements: list[str], question: str
    ) -> list[tuple[float, float, int | None]]:
        """For each statement, its probabilities and the passage that gave them; None for all together."""
        frame = self._frame(question)
        found: list[tuple[float, float, int | None]] = list(self._search(passages, statements, frame))
        # A statement may rest on several passages at once.
        doubted = [row for row, (entailed, *_) in enumerate(found) if entailed <= 0.5]
        if len(passages) > 1 and doubted:
            together = self._search(["\n".join(passages)], [statements[row] for row in doubted], frame)
            for row, (entailed, contradicted, _) in zip(doubted, together, strict=True):
                if entailed > found[row][0]:
                    found[row] = entailed, contradicted, None
        return found

    def _search(
        self, passages: list[str], statements: list[str], frame: str
    ) -> list[tuple[float, float, int]]:
        """A statement is as good as its best window. One that is too long is as good as its worst piece."""
        room = self._limit - SLACK_TOKENS - 2 * len(self._spans(frame))
        pieces = [self._windows(statement, room // 3) for statement in statements]
        # The overlap is a quarter of a window, so that a sentence that one window cuts is whole in the next.
        size = room - room // 3
        windows = [
            (number, window)
            for number, passage in enumerate(passages)
            for window in self._windows(passage, size, overlap=size // 4)
        ]
        pairs = product((window for _, window in windows), (piece for each in pieces for piece in each))
        probabilities = self._classify({(frame + window, frame + piece) for window, piece in pairs})
        return [
            min(
                max((*probabilities[frame + window, frame + piece], number) for number, window in windows)
                for piece in each
            )
            for each in pieces
        ]

    def _frame(self, question: str) -> str:
        """Of a long input, such as a conversation, the end is what was asked."""
        if not (question := question.strip()):
            return ""
        start = self._spans(question)[-(self._limit // 8) :]
        question = question[start[0][0] if start else 0 :].strip()
        return ANSWER_FRAME.format(question=question if question[-1] in "?.!" else f"{question}?")

    def _spans(self, text: str) -> list[tuple[int, int]]:
        encoded = self._tokenizer(text, add_special_tokens=False, return_offsets_mapping=True, verbose=False)
        return list(encoded["offset_mapping"])

    def _windows(self, text: str, size: int, overlap: int = 0) -> list[str]:
        spans = self._spans(text)
        if len(spans) <= size:
            return [text]
        parts = (spans[start : start + size] for start in range(0, len(spans) - overlap, size - overlap))
        return [text[part[0][0] : part[-1][1]] for part in parts]

    def _classify(self, pairs: set[tuple[str, str]]) -> dict[tuple[str, str], Probabilities]:
        encoded = {pair: self._tokenizer(*pair, truncation=True, max_length=self._limit) for pair in pairs}
        # Batches of like length waste little on padding.
        waiting = sorted(pairs, key=lambda pair: (-len(encoded[pair]["input_ids"]), pair))
        probabilities: dict[tuple[str, str], Probabilities] = {}
        while len(probabilities) < len(waiting):
            size = BATCH_TOKENS // len(encoded[waiting[len(probabilities)]]["input_ids"])
            batch = waiting[len(probabilities) : len(probabilities) + size]
            inputs = self._tokenizer.pad([encoded[pair] for pair in batch], return_tensors="pt")
            with self._torch.inference_mode():
                softmax = self._network(**inputs).logits.softmax(-1)
            entailed = softmax[:, self._entails].sum(-1).tolist()
            contradicted = softmax[:, self._contradicts].sum(-1).tolist()
            probabilities.update(zip(batch, zip(entailed, contradicted, strict=True), strict=True))
        return probabilities


@lru_cache(maxsize=2)
def load(source: str, _state_of_files: object) -> EntailmentModel:
    return EntailmentModel(source)


@contextmanager
def _download_bars_only() -> Iterator[None]:
    """A download is worth a bar. Reading weights from disk is not, and its bar would draw over ours."""
    switches = from_extra("transformers.utils.logging")
    if not switches.is_progress_bar_enabled():
        yield
        return
    switches.disable_progress_bar()
    from_extra("huggingface_hub.utils").enable_progress_bars()
    try:
        yield
    finally:
        switches.enable_progress_bar()


def _label_columns(source: str, labels: dict[int, str]) -> tuple[list[int], list[int]]:
    """Models order their labels as they like, and one with two labels has none for contradiction."""
    entails, contradicts = (
        [column for column, label in labels.items() if label.lower().startswith(stem)]
        for stem in ("entail", "contradict")
    )
    if not entails:
        raise InputError(
            f"{source!r} is not an entailment model: its labels are {', '.join(list(labels.values())[:5])}. "
            "Use one with a label named entailment."
        )
    return entails, contradicts
