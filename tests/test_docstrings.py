"""Every public name has a numpydoc docstring that matches it, and a working example."""

import doctest
import importlib
import inspect
import pickle
import pkgutil
import re

import pytest

import skdtcomb


def public_objects():
    modules = [skdtcomb] + [
        importlib.import_module(f"skdtcomb.{module.name}")
        for module in pkgutil.iter_modules(skdtcomb.__path__)
        if not module.name.startswith("_")
    ]
    found = {
        getattr(module, name)
        for module in modules
        for name in getattr(module, "__all__", [])
    }
    return sorted(filter(callable, found), key=lambda item: item.__name__)


def own_methods(cls):
    return [
        method
        for name, method in inspect.getmembers(cls, inspect.isroutine)
        if not name.startswith("_")
        and callable(method)
        and (getattr(method, "__module__", "") or "").startswith("skdtcomb")
    ]


each_object = pytest.mark.parametrize(
    "item", public_objects(), ids=lambda item: item.__name__
)


@each_object
def test_example_runs(item, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    members = [item, *own_methods(item)] if inspect.isclass(item) else [item]
    text = "\n\n".join(inspect.getdoc(member) for member in members)
    example = doctest.DocTestParser().get_doctest(text, {}, item.__name__, None, 0)
    flags = doctest.NORMALIZE_WHITESPACE | doctest.ELLIPSIS
    failed, attempted = doctest.DocTestRunner(optionflags=flags).run(example)
    assert attempted > 0
    assert failed == 0


@each_object
def test_documented_parameters_match_the_signature(item):
    docscrape = pytest.importorskip("numpydoc.docscrape")
    members = [item]
    if inspect.isclass(item):
        members = own_methods(item) + ([] if issubclass(item, Exception) else members)
    for member in members:
        sections = docscrape.NumpyDocString(inspect.getdoc(member))
        listed = sections["Parameters"] or sections["Attributes"]
        documented = [n.strip("* ") for entry in listed for n in entry.name.split(",")]
        actual = [
            name
            for name in inspect.signature(member).parameters
            if name != "self" and not name.startswith("_")
        ]
        if sections["Parameters"] or not inspect.isclass(member):
            assert documented == actual, member
        else:
            assert set(actual) <= set(documented), member


@each_object
def test_source_is_found(item):
    assert f" {item.__name__}" in inspect.getsource(item)


@each_object
def test_instances_pickle_under_a_public_path(item):
    if inspect.isclass(item) and not issubclass(item, Exception | skdtcomb.Rule):
        saved = pickle.dumps(object.__new__(item))
        assert not re.search(rb"skdtcomb[a-z_.]*\._", saved)
        assert type(pickle.loads(saved)) is item
