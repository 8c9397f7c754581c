"""The names in `twinsift.__all__`, and the attributes of the results that they return."""

import inspect
import typing
from inspect import Parameter

import twinsift

_PROTOCOL_METHODS = ("__enter__", "__exit__", "_repr_html_")


def observe():
    names = {name: _describe(getattr(twinsift, name)) for name in sorted(twinsift.__all__)}
    # `Classifier` has no public constructor, and `Store` does not declare its match options.
    options = {name: _keyword() for name in names["dedup"]["parameters"] if _store_takes(name)}
    names["Store"]["parameters"] = options | describe_parameters(twinsift.Store)
    texts = ["rain", "Rain!"]
    results = {
        "dedup": twinsift.dedup(texts),
        "strip": twinsift.strip(texts),
        "decontaminate": twinsift.decontaminate(texts, benchmark=["a b c d e f g h"]),
        "compare": twinsift.compare(*texts),
        "evaluate": twinsift.evaluate(texts, labels=[(0, 1, True)]),
    }
    for name, result in results.items():
        names[name]["result"] = _members(result)
    return names


def describe_parameters(function):
    described = {}
    parameters = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    for position, parameter in enumerate(parameters):
        if parameter.kind is Parameter.VAR_KEYWORD:
            described |= _unpacked(parameter.annotation)
        elif parameter.kind is Parameter.VAR_POSITIONAL:
            described["*"] = {"position": position}
        else:
            described[parameter.name] = _parameter(parameter, position)
    return described


def _parameter(parameter, position):
    described = {} if parameter.kind is Parameter.KEYWORD_ONLY else {"position": position}
    if parameter.kind is not Parameter.POSITIONAL_ONLY:
        described["keyword"] = True
    if parameter.default is Parameter.empty:
        return described | {"restrictions": {"required": True}}
    return described | {"default": parameter.default}


def _keyword(required=False):
    unset = {"restrictions": {"required": True}} if required else {"default": None}
    return {"keyword": True} | unset


def _unpacked(annotation):
    """The keywords of `**options: Unpack[SomeTypedDict]`."""
    if typing.get_origin(annotation) is not typing.Unpack:
        return {}
    (options,) = typing.get_args(annotation)
    names = sorted(options.__annotations__)
    return {name: _keyword(name in options.__required_keys__) for name in names}


def _store_takes(name):
    """Keywords are checked before the folder is looked for."""
    try:
        twinsift.Store("missing", create=False, **{name: None})
    except TypeError:
        return False
    except twinsift.StoreError:
        return True
    raise AssertionError("A missing store was opened.")


def _describe(public):
    if not inspect.isclass(public):
        return {"parameters": describe_parameters(public)}
    if issubclass(public, BaseException):
        return {"bases": [base.__name__ for base in public.__mro__[1:-1] if _is_public(base)]}
    return {"members": _members(public)}


def _is_public(kind):
    return kind.__module__ == "builtins" or kind.__name__ in twinsift.__all__


def _members(owner):
    members = {name: {"kind": "protocol"} for name in _PROTOCOL_METHODS if hasattr(owner, name)}
    for name in (name for name in dir(owner) if not name.startswith("_")):
        member = inspect.getattr_static(owner, name)
        if isinstance(member, classmethod | staticmethod) or inspect.isfunction(member):
            members[name] = {
                "kind": "method" if inspect.isfunction(member) else "class method",
                "parameters": describe_parameters(getattr(owner, name)),
            }
        else:
            members[name] = {"kind": "attribute"}
    return members
