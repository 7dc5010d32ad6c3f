"""Prints python/hiergraph/_keywords.pyi from the engine's list of options."""

from collections.abc import Container

from hiergraph._estimator import EMBEDDING_OPTIONS, PREDICTION_OPTIONS, TRAINING_OPTIONS
from hiergraph._graph import COMMUNITY_OPTIONS, GRAPH_OPTIONS
from hiergraph._options import OPTIONS, Option

START = """# `make reference` writes this file.

from typing import Any, Literal, TypedDict
"""


def type_of(option: Option) -> str:
    if option.allowed == "yes|no":
        return 'bool | Literal["yes", "no"] | None'
    if "|" in option.allowed:
        return 'Literal["' + option.allowed.replace("|", '", "') + '"] | None'
    return "Any" if isinstance(option.default, str) else f"{type(option.default).__name__} | None"


def keyword_class(name: str, base: str, options: Container[str]) -> str:
    fields = "".join(f"    {key}: {type_of(option)}\n" for key, option in OPTIONS.items() if key in options)
    return f"\nclass {name}Keywords({base}, total=False):\n{fields}"


def stubs() -> str:
    kinds = {
        "Community": COMMUNITY_OPTIONS,
        "Embedding": EMBEDDING_OPTIONS,
        "Prediction": PREDICTION_OPTIONS,
        "Training": TRAINING_OPTIONS,
    }
    others = (
        keyword_class(name, "ReadingKeywords", {*own} - {*GRAPH_OPTIONS}) for name, own in kinds.items()
    )
    return START + keyword_class("Reading", "TypedDict", GRAPH_OPTIONS) + "".join(others)


if __name__ == "__main__":
    print(stubs(), end="")
