"""Maps the engine's classes, which are text, to the values and the order of `classes_`."""

from __future__ import annotations

import json
import re
import unicodedata
from collections.abc import Iterator
from typing import Any

import numpy as np

from hiergraph import _core
from hiergraph._arrow import make_object_array
from hiergraph._inputs import Source, spell, to_numpy
from hiergraph._labels import NO_LABEL, Indicators
from hiergraph._results import typed


def iterate_labels(column: Any) -> Iterator[Any]:
    """Yields the values of a label column, and the elements of those that are lists, with few repeats."""
    array = to_numpy(column)
    if array.dtype != object:
        yield from np.unique(array)
        return
    for cell in array:
        yield from cell if isinstance(cell, list | set | frozenset | np.ndarray) else (cell,)


def has_numeric_categories(labels: Source) -> bool:
    """Returns whether `labels` are strings or categories that spell numbers, some of them repeated."""
    if not labels.is_declared_text():
        return False
    texts = [text for text in map(spell, to_numpy(labels.values)) if text]
    distinct = set(texts)
    return len(distinct) < len(texts) and all(re.fullmatch(r"\s*[-+]?[\d.,]+\s*", text) for text in distinct)


def normalize_label(text: str) -> str:
    """Removes the differences that the engine may not keep: spaces, Unicode forms and a zero fraction."""
    return re.sub(r"^(-?\d+)[.,]0+$", r"\1", unicodedata.normalize("NFC", text.strip()))


def find_class_values(classes: list[str], column: Any) -> Any:
    """Returns the value in `column` that each of the engine's `classes` came from, or else its text."""
    value_by_text = {spell(value): value for value in dict.fromkeys(iterate_labels(column))}
    value_by_key = {normalize_label(text): value_by_text[text] for text in sorted(value_by_text)}
    values = [value_by_text.get(text, value_by_key.get(normalize_label(text), text)) for text in classes]
    if all(isinstance(value, str) for value in values):
        return make_object_array(list(map(str, values)))
    if all(isinstance(value, int | float | np.number | np.bool_ | np.datetime64) for value in values):
        array = np.array(values)
        if list(map(spell, array)) == list(map(spell, values)):  # a common dtype may round large integers
            return array
    return make_object_array(values)


def encode_label_dtype(classes: list[str], values: Any) -> str:
    """Returns the JSON from which decode_class_values() restores `values`.

    It is empty if the text of the classes suffices, so that the model file equals the command line's. Objects
    other than strings, numbers, booleans and NumPy dates are restored as strings.
    """
    inferred = typed(classes)
    if inferred.dtype == values.dtype and inferred.tolist() == values.tolist():
        return ""
    items = [v if isinstance(v, int | float) else spell(v) for v in values]
    if values.dtype.kind in "biuf":
        items = values.tolist()
    return json.dumps({"dtype": str(values.dtype), "values": items})


def decode_class_values(classes: list[str], description: dict[str, Any]) -> Any:
    if "values" not in description:
        return typed(classes)
    dtype = np.dtype(description["dtype"])
    if dtype.kind not in "biufmMO" or len(description["values"]) != len(classes):
        raise ValueError(f"expected {len(classes)} values of a numeric, date or object dtype")
    return np.fromiter(description["values"], dtype, len(classes))


def get_sort_order(values: Any) -> Any:
    """Returns the order of np.unique, or the order of the text for values that cannot be compared."""
    try:
        return np.argsort(values, kind="stable")
    except TypeError:
        return np.argsort(make_object_array(list(map(spell, values))), kind="stable")


class ClassMapping:
    """`classes` is the estimator's `classes_`, and `index_by_text` has each engine class's index in it."""

    def __init__(self, model: _core.Model, values: Any = None) -> None:
        """`values` has the label of each engine class. If it is None, they come from the model file."""
        self._texts = model.classes()
        try:
            description = json.loads(model.label_dtype() or "{}")
            if "indicator_count" in description:  # a matrix keeps its columns, even those without a 1
                self.classes = np.arange(description["indicator_count"])
                self.index_by_text = {
                    text: int(self.classes[int(text)]) for text in self._texts if text != NO_LABEL
                }
                return
            values = decode_class_values(self._texts, description) if values is None else values
        except (ValueError, TypeError, LookupError, OverflowError) as error:
            raise _core.InputError(f"the model file's label_dtype is corrupt: {error!r}") from None
        # The class of known positives stays in column 1.
        order = np.arange(len(values)) if "positive" in model.options() else get_sort_order(values)
        self.classes = values[order]
        self.index_by_text = {self._texts[engine_index]: index for index, engine_index in enumerate(order)}

    def reorder_columns(self, probabilities: Any) -> Any:
        """Converts a column for each engine class to a column for each of `classes`."""
        kept = [column for column, text in enumerate(self._texts) if text in self.index_by_text]
        result = np.zeros((len(probabilities), len(self.classes)), probabilities.dtype)
        result[:, [self.index_by_text[self._texts[column]] for column in kept]] = probabilities[:, kept]
        return result


def record_label_dtype(model: _core.Model, column: Any) -> tuple[_core.Model, ClassMapping]:
    """Returns a copy of `model` that stores the type of the labels in `column`, which is None for a file."""
    values, label_dtype = None, ""
    if isinstance(column, Indicators):
        label_dtype = json.dumps({"indicator_count": column.width})
    elif column is not None and "positive" not in model.options():
        values = find_class_values(model.classes(), column)
        label_dtype = encode_label_dtype(model.classes(), values)
    model = model.with_label_dtype(label_dtype) if label_dtype else model
    return model, ClassMapping(model, values)
