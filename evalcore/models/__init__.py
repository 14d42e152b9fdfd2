"""The base class for a judge of your own, under both of DeepEval's import paths."""

from evalcore.models.base_model import DeepEvalBaseLLM

__all__ = ["DeepEvalBaseLLM"]
