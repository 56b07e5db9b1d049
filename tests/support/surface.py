"""The public surface, a line for each promise. `make surface` runs this module to write it."""

import argparse
import inspect
import pkgutil
import re
from importlib import import_module
from pathlib import Path
from typing import Unpack, get_args, get_origin, get_type_hints, is_typeddict

import semantic_loop
from semantic_loop.models.base import Model
from semantic_loop_cli import commands
from semantic_loop_cli.main import add_options
from semantic_loop_functions.runtime.declaration import discover
from semantic_loop_functions.runtime.standard_endpoints import all_endpoints

SURFACE_FILE = Path(__file__).parents[1] / "surface.txt"

_NAME = re.compile(r"http \w+ \S+|\w+ [\w.]+")
_WORD = re.compile(r"[\w-]+=?")

# The classes whose methods are listed. Most of a store's are for the loop, not for its users.
_WITH_METHODS = {"SemanticLoop", "SemanticLoopEngine"}


def describe_surface():
    lines = (*_python(), *_nested_models(), *_command_line(), *_http())
    return "".join(f"{line}\n" for line in lines)


def promises(surface):
    """Each name on record, alone and with each of its arguments, fields or flags."""
    found = set()
    for line in surface.splitlines():
        name = _NAME.match(line)[0]
        takes, _, gives = line.removeprefix(name).partition("->")
        found |= {(name, word) for word in ("", *_WORD.findall(takes))}
        found |= {(name, f"-> {word}") for word in _WORD.findall(gives)}
    return found


def _public():
    for name in sorted(semantic_loop.__all__):
        value = getattr(semantic_loop, name)
        yield name, value
        for member, method in inspect.getmembers(value) if name in _WITH_METHODS else ():
            if not member.startswith("_"):
                yield f"{name}.{member}", method


def _python():
    for name, value in _public():
        # Only `create_loop` calls that constructor.
        yield f"python {name}{'' if name == 'SemanticLoop' else _arguments(value)}"


def _nested_models():
    """The models that users reach through fields and methods, but cannot import by name."""
    exported = [value for _, value in _public()]
    found, waiting = set(), list(exported)
    for function in discover():
        for endpoint in all_endpoints(function):
            for model in (*endpoint.takes, *endpoint.returns):
                waiting += _parts(model)
    while waiting:
        value = waiting.pop()
        if _is_model(value):
            if value in found:
                continue
            found.add(value)
        waiting += _parts(value)
    nested = (model for model in found if model not in exported)
    return sorted(f"model {model.__name__}: {_fields([model])}" for model in nested)


def _parts(value):
    """The annotations that a model, a function or another annotation holds."""
    if _is_model(value):
        value.model_rebuild()  # Resolves the names in quotes.
        return [field.annotation for field in value.model_fields.values() if not field.exclude]
    if isinstance(value, property):
        return [value.fget]
    if inspect.isfunction(value) or is_typeddict(value):
        return get_type_hints(value).values()
    return get_args(value)


def _is_model(value):
    return isinstance(value, type) and issubclass(value, Model)


def _arguments(value):
    if _is_model(value):
        return f": {_fields([value])}"
    if isinstance(value, type) and getattr(value, "_is_protocol", False):
        return ""
    if not inspect.isfunction(value.__init__ if isinstance(value, type) else value):
        return ""
    names = []
    for parameter in inspect.signature(value).parameters.values():
        if get_origin(parameter.annotation) is Unpack:
            names += [f"{key}=" for key in get_args(parameter.annotation)[0].__annotations__]
        elif parameter.name != "self":
            names.append(parameter.name + "=" * (parameter.default is not parameter.empty))
    return f"({', '.join(names)})"


def _fields(models):
    fields = (model.model_fields.items() for model in models)
    return " | ".join(" ".join(n for n, field in each if not field.exclude) for each in fields)


def _command_line():
    for module in pkgutil.iter_modules(commands.__path__):
        parser = argparse.ArgumentParser(add_help=False)
        add_options(import_module(f"{commands.__name__}.{module.name}"), parser)
        words = [" ".join(a.option_strings) or a.dest.upper() for a in parser._actions]
        yield " ".join(["cli", module.name.rstrip("_"), *words])


_ENVIRONMENT_KEYS = {"editor": "admin", "viewer": "admin", "publishable": "client"}


def _http():
    for function in discover():
        for endpoint in all_endpoints(function):
            key = _ENVIRONMENT_KEYS.get(endpoint.access, endpoint.access)
            role = f" ({endpoint.access})" if key != endpoint.access else ""
            route = f"{endpoint.method} /{function.name}{endpoint.path} [{key}]{role}"
            shapes = f"{_fields(endpoint.takes)} -> {_fields(endpoint.returns)}"
            yield f"http {route} {shapes.strip()}"


if __name__ == "__main__":
    SURFACE_FILE.write_text(describe_surface(), encoding="utf-8")
