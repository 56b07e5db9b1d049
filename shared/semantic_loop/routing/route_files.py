"""Route files: JSON, JSON Lines, TOML, or a table with a row for each example."""

import re
import tomllib
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from semantic_loop.core.rules.keywords import same_wording
from semantic_loop.errors import ValidationError
from semantic_loop.files.decoding import tidy, to_utf8
from semantic_loop.files.models import HEADER_WITHIN, Row, Sheet
from semantic_loop.files.records import read_records
from semantic_loop.files.sheets import is_json, is_packed, read_file, read_sheets
from semantic_loop.models.base import printable
from semantic_loop.routing.models.routes import NO_ROUTE, RouteDefinition

_HEADINGS = {
    "id": ("route", "routeid", "intent", "label", "category", "name", "id"),
    "examples": ("example", "examples", "utterance", "text", "message", "question"),
    "description": ("description",),
    "tribe": ("tribe",),
    "keywords": ("keyword",),
    "patterns": ("pattern",),
    "filter_items": ("filteritems",),
}
"""For each field, the headings that name it, the surest first."""
_LISTS = ("examples", "keywords", "patterns")


def read_route_file(
    path: Path, note: Callable[[str], None], encoding: str | None = None
) -> RouteDefinition:
    """All that the file defines, or an error that says where it is wrong."""
    data = read_file(path)
    try:
        definition = RouteDefinition.parse(_document(data, path.suffix.lower(), encoding, note))
        if not definition.routes and not definition.out_of_scope:
            raise ValidationError("it defines no route")
    except ValidationError as error:
        raise ValidationError(f"{path}: {error}") from None
    return definition


def _document(
    data: bytes, suffix: str, encoding: str | None, note: Callable[[str], None]
) -> object:
    if is_packed(data):
        return _from_sheets(read_sheets(data, encoding, note), note)
    text = to_utf8(data, encoding, note)
    if suffix == ".toml":
        try:
            return tomllib.loads(text.decode())
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise ValidationError(f"not valid TOML: {error}") from None
    if suffix in (".json", ".jsonl") or is_json(text):
        match read_records(text):
            case [{"routes": _} as whole]:
                return whole
            case routes:
                return {"routes": routes}
    return _from_sheets(read_sheets(text, "utf-8", note), note)


def _from_sheets(sheets: Sequence[Sheet], note: Callable[[str], None]) -> dict[str, Any]:
    tables = []
    for sheet in sheets:
        if header := next(filter(_columns, islice(sheet.rows(), HEADER_WITHIN)), None):
            tables.append(_entries(sheet, header, note))
        elif sheet.name and any(sheet.rows()):
            note(f"Passed over {sheet.name}, which has no column headed route.")
    if not tables:
        raise ValidationError("no header row; head the columns route, and example or description")
    routes: dict[str, dict[str, Any]] = {}
    for place, cells in (entry for table in tables for entry in table):
        # Typed row by row, one route's name drifts in case and punctuation.
        name = cells.pop("id")
        key = same_wording(unicodedata.normalize("NFKC", name)).rstrip(".")
        route = routes.setdefault(key, {"id": name})
        if route["id"] != name:
            note(f"Read {printable(name)} in {place} as {printable(route['id'])}.")
        for field, value in cells.items():
            if field in _LISTS:
                route.setdefault(field, []).append(value)
            elif route.setdefault(field, value) != value:
                raise ValidationError(
                    f"{place}: route {printable(name)} has another {field} above; keep one"
                )
    out_of_scope = routes.pop(NO_ROUTE, {}).get("examples")
    return {"routes": list(routes.values()), "out_of_scope": out_of_scope}


def _entries(
    sheet: Sheet, header: Row, note: Callable[[str], None]
) -> Iterator[tuple[str, dict[str, str]]]:
    columns = _columns(header)
    if unread := [h for at, h in enumerate(header.cells) if h and at not in columns.values()]:
        note(f"Ignored the columns headed {', '.join(map(printable, unread))}.")
    for place, row in sheet.rows_under(header):
        cells = {field: tidy(row.cell(at)) for field, at in columns.items() if row.cell(at)}
        if cells and "id" not in cells:
            raise ValidationError(f'{place}: names no route; fill it in, or write "{NO_ROUTE}"')
        if len(cells) > 1:
            yield place, cells
        else:  # Such as a totals row or a footnote.
            note(f"Skipped {place}: it has no example or description.")


def _columns(row: Row) -> dict[str, int]:
    """Each field's column; empty unless `row` is a header."""
    spelled = [re.sub("[^a-z]", "", cell[:100].lower()) for cell in row.cells]
    columns = {
        field: spelled.index(found[0])
        for field, headings in _HEADINGS.items()
        if (found := [heading for heading in headings if heading in spelled])
    }
    return columns if "id" in columns and columns.keys() & {"examples", "description"} else {}
