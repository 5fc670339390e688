"""The API reference holds every public name, and `help()` says enough about each."""

import inspect
import re
import typing

import pytest
import yaml
from support import ROOT

import evolvarium
from evolvarium import analysis, maths

PUBLIC = {
    f"{module.__name__}.{name}": getattr(module, name)
    for module in (evolvarium, analysis, maths)
    for name in module.__all__
    if not inspect.ismodule(getattr(module, name))
}
# Users are handed these, and never call their constructors.
HANDED_OUT = ("Evaluator", "Explanation", "History", "Objective", "TrainedPolicy")


def in_reference():
    for page in sorted(ROOT.glob("docs/reference/*.md")):
        for name, block in re.findall(r"^::: (\S+)\n((?: .*\n)*)", page.read_text("utf-8"), re.M):
            yield name
            members = yaml.safe_load(block)["options"].get("members", []) if block else []
            yield from (f"{name}.{member}" for member in members)


LISTED = list(in_reference())
MEMBERS = {
    name: getattr(PUBLIC[owner], member)
    for name in LISTED
    for owner, _, member in [name.rpartition(".")]
    if owner in PUBLIC
}


def parameters_of(thing):
    if isinstance(thing, property) or thing.__name__ in HANDED_OUT:
        return []
    if inspect.isclass(thing):
        if hasattr(thing, "model_fields"):
            return list(thing.model_fields)
        if issubclass(thing, Exception | int):
            return []
    found = inspect.signature(thing).parameters
    return [name for name in found if name not in ("self", "args", "kwargs") and name[0] != "_"]


def test_the_reference_has_every_public_name_once():
    assert sorted(set(LISTED) - MEMBERS.keys() - {"evolvarium.maths"}) == sorted(PUBLIC)
    assert len(LISTED) == len(set(LISTED))


def test_the_reference_has_all_that_a_subclass_must_give():
    shown = set(MEMBERS.values())
    missing = [
        f"{name}.{member}"
        for name, kind in PUBLIC.items()
        for member in getattr(kind, "__abstractmethods__", ())
        if getattr(kind, member) not in shown
    ]
    assert missing == []


def test_every_docstring_names_each_parameter():
    missing = []
    for name, thing in (PUBLIC | MEMBERS).items():
        own = thing.__doc__ or ""
        # Python makes one up for a tuple or a dataclass.
        if not own or own.startswith(f"{name.rpartition('.')[2]}("):
            missing.append(name)
        bases = [base for base in getattr(thing, "__mro__", ()) if base in PUBLIC.values()]
        text = "\n".join([own, *(base.__doc__ or "" for base in bases)])
        missing += [
            f"{name}: {each}"
            for each in parameters_of(thing)
            if not re.search(rf"`{each}`|\(-?{each}\)|^ +\**{each}: ", text, re.M)
        ]
    assert missing == []


def classes_in(hint):
    inside = hint if isinstance(hint, list) else typing.get_args(hint)
    return [hint] * inspect.isclass(hint) + [kind for each in inside for kind in classes_in(each)]


@pytest.mark.parametrize("group", [PUBLIC, MEMBERS], ids=["functions", "methods"])
def test_all_that_users_pass_or_must_return_is_public(group):
    hidden = [
        f"{name}: {kind.__name__}"
        for name, function in group.items()
        if inspect.isfunction(function)
        for key, hint in function.__annotations__.items()
        if key != "return" or getattr(function, "__isabstractmethod__", False)
        for kind in classes_in(hint)
        if kind.__module__.startswith("evolvarium.") and kind not in PUBLIC.values()
    ]
    assert hidden == []
