"""What the report calls itself, its samples, the classes and the columns."""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from .._evaluation import APPARENT, COMBINATION, HELD_OUT

INTERNAL = {HELD_OUT: "Held out", APPARENT: "Apparent"}
EXTERNAL = {APPARENT: "Development", HELD_OUT: "Validation"}


class Names(NamedTuple):
    """Words for readers. The DataFrames keep the labels and names of the input."""

    title: str
    samples: dict[str, str]  # in the order of a table's columns
    classes: dict[Any, str]
    columns: dict[str, str]

    def sample(self, sample: str) -> str:
        """Name a sample."""
        return self.samples[sample]

    def label(self, label: Any) -> str:
        """Name a class."""
        return self.classes.get(label, str(label))

    def marker(self, name: str) -> str:
        """Name a column, or the combination."""
        return self.columns.get(name, name)


def check_class_names(names: Any, labels: tuple[Any, Any]) -> dict[Any, str]:
    """Return the name of each class that has one. `labels` has the controls' first."""
    if isinstance(names, tuple | list) and len(names) == 2:
        names = dict(zip(labels, names, strict=True))
    return _check("class_names", names, labels)


def check_display_names(names: Any, columns: Collection[str]) -> dict[str, str]:
    """Return the name of each column that has one."""
    if isinstance(names, Mapping):
        names = {str(column): text for column, text in names.items()}
    return _check("display_names", names, dict.fromkeys([*columns, COMBINATION]))


def _check(parameter: str, names: Any, known: Collection[Any]) -> dict[Any, str]:
    if names is None:
        return {}
    if not isinstance(names, Mapping):
        raise ValueError(f"{parameter} must be a dict of names; got {names!r}.")
    if unknown := [key for key in names if key not in known]:
        raise ValueError(
            f"{parameter} has the key {unknown[0]!r}, which is not among "
            f"{', '.join(map(repr, list(known)[:20]))}{', ...' * (len(known) > 20)}."
        )
    texts = {key: str(text) for key, text in names.items()}
    if len({texts.get(key, str(key)) for key in known}) < len(known):
        raise ValueError(f"{parameter} gives one name twice. Make the names distinct.")
    return texts
