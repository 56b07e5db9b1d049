"""Item files: lines of text, CSV, workbooks, JSON, JSON Lines, RSS and Atom."""

import json
import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TypeAlias

from pydantic.alias_generators import to_snake

from semantic_loop.core.rules.items import item_id
from semantic_loop.errors import ValidationError
from semantic_loop.files.decoding import tidy, to_utf8
from semantic_loop.files.delimited import NO_SEPARATOR, read_delimited
from semantic_loop.files.models import HEADER_WITHIN, Row, Sheet
from semantic_loop.files.records import read_records
from semantic_loop.files.sheets import is_json, is_packed, read_file, read_sheets, refuse_web_page
from semantic_loop.imports.feeds import read_feed
from semantic_loop.imports.rules.cells import is_placeholder, lookalikes, read_text
from semantic_loop.imports.rules.headings import (
    VAGUE,
    is_totals_label,
    meaning_of,
    numbered_text,
    starts_as_totals,
    words,
)
from semantic_loop.imports.rules.identities import is_rounded
from semantic_loop.models.base import printable
from semantic_loop.models.items import ItemInput
from semantic_loop.models.lives import LIFE_FIELDS

_FEED = re.compile(rb"\s*<(\?xml|rss|feed|rdf:RDF)\b")
_BULLET = re.compile(r"([-*•]|\d+[.)])\s+")
_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_TABLE_SUFFIXES = (".csv", ".tsv")
_KEPT_FIELDS = ("id", "tribe", "kind", *LIFE_FIELDS)
_FIELDS = ("content", "metadata", "embedding", *_KEPT_FIELDS)

Entry: TypeAlias = tuple[str, dict[str, object]]
"""Where in the file an item stands, and its fields."""


@dataclass(frozen=True, kw_only=True)
class ItemReader:
    """Gives all of a file's items, or an error that says where the file is wrong."""

    tribe: str | None = None
    kind: str | None = None
    column: str | None = None
    encoding: str | None = None
    life: dict[str, object] | None = None
    """The fields of a life, for items that do not name them."""
    require_header: bool = False
    """Refuse bare lines, which is what a server's error message would look like."""
    note: Callable[[str], None] = lambda _: None
    """Hears of what was assumed or left out."""

    def read(self, path: Path) -> list[ItemInput]:
        data = read_file(path)
        try:
            items = self.parse(data, path.suffix.lower())
        except ValidationError as error:
            raise ValidationError(f"{path.name}: {error}") from None
        if not items:
            raise ValidationError(f"{path.name}: holds no items; write one text on each line")
        return items

    def parse(self, data: bytes, suffix: str = "") -> list[ItemInput]:
        given = {"tribe": self.tribe, "kind": self.kind, **(self.life or {})}
        defaults = {name: value for name, value in given.items() if value is not None}
        items = []
        first_with: dict[str, tuple[str, ItemInput]] = {}
        for place, fields in self._entries(data, suffix):
            try:
                item = ItemInput.parse(defaults | fields)
            except ValidationError as error:
                raise ValidationError(f"{place}: {error}") from None
            if item.id:
                there, first = first_with.setdefault(item.id, (place, item))
                if item_id(first.replace(id=None)) != item_id(item.replace(id=None)):
                    raise ValidationError(f"{place}: id: {there} has it too; give each its own")
            items.append(item)
        for noun in ("tribe", "kind"):
            for warning in lookalikes(noun, (getattr(item, noun) for item in items)):
                self.note(warning)
        return items

    def _entries(self, data: bytes, suffix: str) -> Iterator[Entry]:
        if is_packed(data):
            return self._tables(read_sheets(data, self.encoding, self.note))
        text = to_utf8(data, self.encoding, self.note)
        refuse_web_page(text)
        if _FEED.match(text):
            return ((f"entry {n}", entry) for n, entry in enumerate(read_feed(text), start=1))
        if suffix in _JSON_SUFFIXES or is_json(text):
            records = enumerate(read_records(text), start=1)
            return ((f"item {n}", self._fields(record, n)) for n, record in records)
        sheet = read_delimited(text)
        header = _find_header(sheet, self.column)
        is_table = suffix in _TABLE_SUFFIXES or self.require_header or self.column
        if not is_table and not (header and _is_grid(sheet, header)):
            return _lines(text)
        if len(header.cells) == 1 if header else _is_prose(sheet, text):
            sheet = read_delimited(text, separator=NO_SEPARATOR)
        return self._tables([sheet])

    def _tables(self, sheets: list[Sheet]) -> Iterator[Entry]:
        headers = [(sheet, _find_header(sheet, self.column)) for sheet in sheets]
        if not any(header for _, header in headers):
            yield from self._headless(sheets)
            return
        for sheet, header in headers:
            if header:
                yield from _table_entries(sheet, header, self.column, self.note)
            elif any(sheet.rows()):
                self.note(f"Passed over {sheet.name}, which has no column headed content.")

    def _headless(self, sheets: list[Sheet]) -> Iterator[Entry]:
        rows = [row for sheet in sheets for row in sheet.rows()]
        if not rows:
            return
        one_column = len({at for row in rows for at, cell in enumerate(row.cells) if cell}) == 1
        if self.column or self.require_header or not one_column:
            widest = max(rows[:20], key=lambda row: sum(map(bool, row.cells)))
            raise ValidationError(
                f"no column is headed {printable(self.column or 'content')}; row {widest.number} "
                f"has {', '.join(map(printable, filter(None, widest.cells[:12])))}. "
                "Head the texts' column with content, or name it with the column option"
            )
        self.note("No heading was recognised, so every row is an item, the first one too.")
        for row in rows:
            yield f"row {row.number}", {"content": max(row.cells)}

    def _fields(self, record: object, number: int) -> dict[str, object]:
        if isinstance(record, str):
            return {"content": tidy(record)}
        if not isinstance(record, dict):
            raise ValidationError(f"item {number}: must be a text, or an object with content")
        fields = {
            to_snake(key) if to_snake(key) in ItemInput.model_fields else key: value
            for key, value in record.items()
            if value is not None
        }
        if key := self._text_key(fields):
            # Another tool's record, so what we do not know is its data and not a misspelling.
            content = fields.pop(key)
            rest = {name: fields.pop(name) for name in [*fields] if name not in _KEPT_FIELDS}
            fields |= {"content": content, "metadata": rest}
        if isinstance(content := fields.get("content"), str):
            fields["content"] = tidy(content)
        if type(fields.get("id")) is int:
            fields["id"] = str(fields["id"])
        return fields

    def _text_key(self, fields: dict[str, object]) -> str | None:
        if self.column in fields:
            return self.column
        return None if "content" in fields else _text_heading(fields)


def _lines(text: bytes) -> Iterator[Entry]:
    numbered = enumerate(text.splitlines(), start=1)
    lines = {number: line for number, raw in numbered if raw and (line := tidy(raw.decode()))}
    is_list = len(lines) > 1 and all(_BULLET.match(line) for line in lines.values())
    for number, line in lines.items():
        yield f"line {number}", {"content": _BULLET.sub("", line, count=1) if is_list else line}


def _is_grid(sheet: Sheet, header: Row) -> bool:
    """A text file holds a table only if every line below the header has its columns."""
    widths = [len(row.cells) for row in sheet.rows() if row.number >= header.number]
    return len(widths) > 1 and min(widths) == max(widths) > 1


def _is_prose(sheet: Sheet, text: bytes) -> bool:
    """Its commas are those of sentences: they come in some rows only, and before a space."""
    widths = {len(row.cells) for row in sheet.rows()}
    return 1 in widths and not re.search(rb"[,;][^\s\d]|\t", re.sub(rb'"[^"]*"', b'""', text))


def _find_header(sheet: Sheet, column: str | None) -> Row | None:
    """The row near the top that names the texts' column, and most others that we know."""
    try:
        rows = list(islice(sheet.rows(), HEADER_WITHIN))
    except ValidationError:  # It may be no table at all; if it is, reading it will say so.
        return None
    candidates = []
    for position, row in enumerate(rows):
        fields, above = _field_columns(row, column), rows[:position]
        if "content" in fields and (len(fields) > 1 or _leads(row, above, rows, fields["content"])):
            candidates.append(((len(fields), _filled(row)), row))
    return max(candidates, key=lambda candidate: candidate[0], default=(None, None))[1]


def _filled(row: Row) -> int:
    return sum(map(bool, row.cells))


def _leads(row: Row, above: list[Row], rows: list[Row], at: int) -> bool:
    """A lone "Hook" is a heading only where a table could start, and if it is no one's value."""
    if any(other.cell(at) == row.cell(at) and other.cells != row.cells for other in rows):
        return False
    after_gap = bool(above) and row.number > above[-1].number + 1
    is_plain = words(row.cell(at)) == ["content"]
    return is_plain or after_gap or all(_filled(other) < _filled(row) for other in above)


def _table_entries(
    sheet: Sheet, header: Row, column: str | None, note: Callable[[str], None]
) -> Iterator[Entry]:
    """An entry for each row. Columns that are not an item's fields become its metadata."""
    columns = _field_columns(header, column)
    others = {
        "_".join(heading.lower().split()): at
        for at, heading in enumerate(header.cells)
        if heading and at not in columns.values()
    }
    if next(sheet.rows()).number < header.number:
        note(f"Passed over what stands above the header, which is row {header.number}.")
    chosen = header.cells[columns["content"]]
    passed = [f'"{heading}"' for heading in _text_headings(header.cells) if heading != chosen]
    if passed and not column and words(chosen) != ["content"]:
        note(f'Read "{chosen}" as the text, and passed over {", ".join(passed)}. See --column.')
    for place, row in sheet.rows_under(header):
        text = row.cell(columns["content"])
        if not text:
            note(f"Skipped {place}: it has no text.")
        elif _is_totals(row, text):
            note(f"Skipped {place}: it is a totals row.")
        elif not read_text(text) or is_placeholder(text):
            note(f'Skipped {place}: "{printable(text)}" is a placeholder.')
        else:
            yield place, _row_fields(row, columns, others, place)


def _text_headings(headings: Collection[str]) -> list[str]:
    """Those that may head the items' wording, as "Hook" or "Betreff" would, the likeliest first."""
    is_series = sum(numbered_text(heading) is not None for heading in headings) > 1
    texts = [
        (meaning.doubt, meaning.number, heading)
        for heading in headings
        if (meaning := meaning_of(heading) or (numbered_text(heading) if is_series else None))
        and meaning.name == "text"
        and meaning.doubt <= VAGUE
    ]
    return [heading for *_, heading in sorted(texts)]


def _text_heading(headings: Collection[str]) -> str | None:
    return next(iter(_text_headings(headings)), None)


def _field_columns(header: Row, column: str | None) -> dict[str, int]:
    spelled = [words(cell[:100]) for cell in header.cells]
    columns = {name: spelled.index(words(name)) for name in _FIELDS if words(name) in spelled}
    if column:
        columns.pop("content", None)
        if words(column) in spelled:
            columns["content"] = spelled.index(words(column))
    elif "content" not in columns and (heading := _text_heading(header.cells)):
        columns["content"] = header.cells.index(heading)
    return columns


def _is_totals(row: Row, text: str) -> bool:
    label, *rest = filter(None, row.cells)
    is_sparse = len(row.cells) > 1 and not any(re.search(r"[^\W\d]", cell) for cell in rest)
    return is_sparse and (is_totals_label(label) or (label != text and starts_as_totals(label)))


def _row_fields(
    row: Row, columns: dict[str, int], others: dict[str, int], place: str
) -> dict[str, object]:
    cells = {name: row.cell(at) for name, at in columns.items() if row.cell(at)}
    if is_rounded(cells.get("id", "")):
        raise ValidationError(
            f"{place}: id: a spreadsheet rounded it to {cells['id']}; "
            "format the column as text and enter the ids again, or remove the column"
        )
    fields: dict[str, object] = {**cells}
    for name in cells.keys() & {"metadata", "embedding"}:
        try:
            fields[name] = json.loads(cells[name])
        except (ValueError, RecursionError):
            raise ValidationError(f"{place}: {name}: must be JSON, or blank") from None
    # A file with no further columns says nothing of metadata, and leaves what is stored.
    if others and isinstance(given := fields.get("metadata", {}), dict):
        fields["metadata"] = {
            name: row.cell(at) for name, at in others.items() if row.cell(at)
        } | given
    return fields
