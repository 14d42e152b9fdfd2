"""The base class for a judge of your own."""

from abc import ABC, abstractmethod
from typing import Any


class DeepEvalBaseLLM(ABC):
    """Subclasses need not call this constructor.

    `schema` is a pydantic class. Return an instance of it, or text that holds the JSON.
    """

    def __init__(self, model: str | None = None, *args: Any, **kwargs: Any) -> None:
        self.name = model
        self.model = self.load_model()

    def load_model(self) -> Any:
        return self

    @abstractmethod
    def get_model_name(self) -> str:
        """Answers are cached under this name, so put in it every setting that could change them."""

    @abstractmethod
    def generate(self, prompt: str, schema: Any = None) -> Any: ...

    async def a_generate(self, prompt: str, schema: Any = None) -> Any:
        """Override this to have several questions answered at once; without it, `generate` is used."""
        raise NotImplementedError
