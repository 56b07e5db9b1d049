"""One bundle for each function. The same inputs give the same bytes."""

import hashlib
import json
import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import semantic_loop
import semantic_loop_functions
from semantic_loop.errors import ConfigurationError
from semantic_loop.llm.model_files import DEFAULT, ONNX, ModelName, copy_model, find_model
from semantic_loop.wiring.settings import read_settings
from semantic_loop_cli.deploy import packages, startup
from semantic_loop_cli.deploy.definition import embeds_locally, provider
from semantic_loop_cli.deploy.packages import Platform
from semantic_loop_functions.runtime import Function

_CORE = "_core"
_LAMBDA_MEGABYTES = 250
_LAMBDA_MAIN = """\
import startup

with startup.loading():
    from semantic_loop_functions.{name} import lambda_handler
"""
_GOOGLE_MAIN = """\
import startup

with startup.loading():
    from functions_framework import aio
    from semantic_loop_functions.{name} import cloud_function

cloud_function = aio.http(cloud_function)
"""


@dataclass(frozen=True)
class Bundle:
    function: Function
    platform: Platform
    path: Path
    """A zip file for Lambda, and a source folder for Google."""

    @cached_property
    def sha256(self) -> bytes:
        if self.path.is_file():
            return hashlib.sha256(self.path.read_bytes()).digest()
        digest = hashlib.sha256()
        for name, file in _files(self.path):
            digest.update(name.encode() + hashlib.sha256(file.read_bytes()).digest())
        return digest.digest()


def build_for_lambda(
    functions: list[Function], definition: Mapping[str, Any], platform: Platform, out: Path
) -> Iterator[Bundle]:
    """`NAME.zip` for each function, with its packages inside."""
    python = packages.find_python(platform.python)
    with TemporaryDirectory() as scratch, _compiled_product(python) as product:

        @cache  # Most of the work, and most functions need the same.
        def shared_zip(extras: tuple[str, ...]) -> Path:
            folder = Path(scratch, "-".join(extras))
            folder.mkdir()
            pinned = folder / "requirements.txt"
            # The model is inside. Google's pip would fetch the hub anyway, so there it is pinned.
            needed = packages.requirements_of(extras)
            unused = ["huggingface-hub"]
            if "embeddings" in extras and ONNX not in find_model(*_model(definition)):
                unused.append("onnxruntime")  # Which leaves room for a larger model.
            pinned.write_text(packages.pin(needed, platform, without=unused))
            packages.install(pinned, folder, platform)
            packages.compile_bytecode(folder, python)
            _add_to_zip(folder.with_suffix(".zip"), folder, product / _CORE)
            return folder.with_suffix(".zip")

        for function in functions:
            own, path = product / function.name, out / f"{function.name}.zip"
            _complete(own, function, definition, _LAMBDA_MAIN)
            shutil.copyfile(shared_zip(_extras(function, definition)), path)
            _add_to_zip(path, own)
            _check_size(path)
            yield Bundle(function, platform, path)


def build_for_google(
    functions: list[Function], definition: Mapping[str, Any], platform: Platform, out: Path
) -> Iterator[Bundle]:
    """A folder for each function. Google installs and compiles its pinned packages."""

    @cache
    def pinned(extras: tuple[str, ...]) -> str:
        framework = "functions-framework>=3.9"
        return packages.pin([*packages.requirements_of(extras), framework], platform)

    with _compiled_product(packages.find_python(platform.python)) as product:
        for function in functions:
            source = out / function.name
            if (source / startup.DEFINITION).exists() and (source / "startup.py").exists():
                shutil.rmtree(source)  # An earlier build. A folder of the user's is an error.
            shutil.copytree(product / _CORE, source)
            shutil.copytree(product / function.name, source, dirs_exist_ok=True)
            _complete(source, function, definition, _GOOGLE_MAIN)
            (source / "requirements.txt").write_text(pinned(_extras(function, definition)))
            yield Bundle(function, platform, source)


def _extras(function: Function, definition: Mapping[str, Any]) -> tuple[str, ...]:
    needs = {
        "sources": True,
        "embeddings": function.embeds and embeds_locally(definition),
        "otel": provider(definition, "telemetry") == "otel",
    }
    return tuple(extra for extra, needed in needs.items() if needed)


@contextmanager
def _compiled_product(python: Path) -> Iterator[Path]:
    """Our code with its bytecode: what is shared in `_CORE`, and each function in a folder of its
    name."""
    with TemporaryDirectory() as scratch:
        core = Path(scratch, _CORE)
        leave_out = shutil.ignore_patterns("__pycache__", "migrations", ".*")
        for package in (semantic_loop, semantic_loop_functions):
            shutil.copytree(package.__path__[0], core / package.__name__, ignore=leave_out)
        shutil.copyfile(startup.__file__, core / "startup.py")
        packages.compile_bytecode(core, python)
        functions = core / semantic_loop_functions.__name__
        for file in [*functions.glob("[!_]*.py"), *functions.glob("__pycache__/[!_]*")]:
            os.renames(file, Path(scratch, file.name.partition(".")[0], file.relative_to(core)))
        yield Path(scratch)


def _complete(folder: Path, function: Function, definition: Mapping[str, Any], main: str) -> None:
    """Add the entry point, the loop's definition, and the model if this function uses it."""
    (folder / "main.py").write_text(main.format(name=function.name))

    deployed = {"store": "supabase", **definition}
    if embeds_locally(definition):
        name, source = _model(definition)  # Any path in it is one of this machine.
        deployed["embedding"] = (
            "local" if name == DEFAULT else {"provider": "local", "model": name.label}
        )
        if function.embeds:
            copy_model(name, source, folder / startup.MODEL)
    (folder / startup.DEFINITION).write_text(json.dumps(deployed, indent=2, default=str))


def _model(definition: Mapping[str, Any]) -> tuple[ModelName, str | None]:
    """The local embedder's model, and the folder that it is in, if any."""
    given = definition["embedding"]
    options = given if isinstance(given, Mapping) else {}
    shorthand = provider(definition, "embedding") == "multilingual"
    name = ModelName.parse("multilingual" if shorthand else options.get("model"))
    return name, options.get("path") or read_settings().get("SEMANTIC_LOOP_MODEL_DIR")


def _check_size(path: Path) -> None:
    with ZipFile(path) as archive:
        megabytes = sum(entry.file_size for entry in archive.infolist()) / 2**20
    if megabytes >= _LAMBDA_MEGABYTES:
        raise ConfigurationError(
            f"{path.name} unpacks to {megabytes:.0f} MB, and Lambda takes {_LAMBDA_MEGABYTES}; "
            "use a smaller model or an OpenAI-compatible embedder, or deploy to gcp"
        )


def _files(folder: Path) -> list[tuple[str, Path]]:
    files = (path for path in folder.rglob("*") if path.is_file())
    return sorted((file.relative_to(folder).as_posix(), file) for file in files)


def _add_to_zip(path: Path, *folders: Path) -> None:
    with ZipFile(path, "a") as archive:
        for name, file in chain.from_iterable(map(_files, folders)):
            entry = ZipInfo(name)  # Dated 1980, whenever it is built.
            entry.external_attr = 0o100644 << 16  # Lambda runs as a user who owns none of it.
            archive.writestr(entry, file.read_bytes(), ZIP_DEFLATED)
