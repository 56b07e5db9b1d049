"""Opening a file of any tabular format as sheets."""

import io
import re
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from semantic_loop.errors import ValidationError, needs_extra
from semantic_loop.files.decoding import tidy, to_utf8
from semantic_loop.files.delimited import read_delimited
from semantic_loop.files.models import Row, Sheet, check_width
from semantic_loop.files.records import read_records
from semantic_loop.models.fields import storable

if TYPE_CHECKING:
    from python_calamine import CalamineSheet

MAX_FILE_BYTES = 500_000_000

_ZIP, _OLD_OFFICE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_JSON_START = re.compile(rb'\s*(//.*\s*)*+(\[\s*[\]\[{"]|\{\s*["}])')
_WEB_PAGE = re.compile(rb"\s*(<\?xml[^>]*>\s*)?<(!doctype html|html|head|body|table)\b", re.I)
_LISTS_OF_WORDS = ("tags", "hashtags", "labels")
_EXACT_BELOW = 1e15  # A spreadsheet keeps 15 digits of a number.


def read_file(path: Path) -> bytes:
    """The file's bytes, or standard input's if the path is "-"."""
    if str(path) == "-":
        return sys.stdin.buffer.read()
    try:
        with path.open("rb") as file:
            if path.stat().st_size > MAX_FILE_BYTES:
                raise ValidationError(f"{path}: is over {MAX_FILE_BYTES:,} bytes; split it")
            return file.read()
    except OSError as error:
        raise ValidationError(f"{path}: {error.strerror}; give the path of a file") from None


def is_packed(data: bytes) -> bool:
    """It is a workbook or an archive, not text."""
    return data.startswith((_ZIP, _OLD_OFFICE))


def is_json(text: bytes) -> bool:
    return _JSON_START.match(text) is not None


def refuse_web_page(text: bytes) -> None:
    if _WEB_PAGE.match(text):
        raise ValidationError("this is a web page, not data; save or publish it as CSV")


def read_sheets(data: bytes, encoding: str | None, note: Callable[[str], None]) -> list[Sheet]:
    """The sheets of a CSV file, a workbook, a zip of CSV files, or a list of JSON objects."""
    if data.startswith(_ZIP) and (members := _zipped_tables(data)):
        return [
            read_delimited(to_utf8(member, encoding, note), name)
            for name, member in members.items()
        ]
    if is_packed(data):
        return _read_workbook(data)
    text = to_utf8(data, encoding, note)
    refuse_web_page(text)
    return [_records_sheet(read_records(text)) if is_json(text) else read_delimited(text)]


def _zipped_tables(data: bytes) -> dict[str, bytes]:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_FILE_BYTES:
                raise ValidationError(f"it unpacks to over {MAX_FILE_BYTES:,} bytes; split it")
            return {
                name: archive.read(name)
                for name in archive.namelist()
                if name.lower().endswith(".csv") and not name.startswith("__MACOSX")
            }
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError):
        raise ValidationError("the file is damaged or locked; export it again") from None


def _records_sheet(records: list[object]) -> Sheet:
    flat = [dict(_flattened(record)) for record in records]
    header = list({key: None for record in flat for key in record})
    check_width(len(header))
    rows = [Row(0, header)] + [
        Row(number, [record.get(key, "") for key in header])
        for number, record in enumerate(flat, start=1)
    ]
    return Sheet("", lambda: (row for row in rows if any(row.cells)))


def _flattened(record: object, prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in record.items() if isinstance(record, Mapping) else ():
        if not isinstance(value, Mapping | list):
            yield storable(prefix + key), storable(_cell_text(value))
        elif isinstance(value, list) and key.lower() in _LISTS_OF_WORDS:
            words = ", ".join(word for word in value if isinstance(word, str))
            yield storable(prefix + key), storable(words)
        elif not prefix:
            yield from _flattened(value, f"{key}.")


def _read_workbook(data: bytes) -> list[Sheet]:
    """The sheets that the user can see."""
    with needs_extra("sources"):
        from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        return [
            Sheet(sheet.name, partial(_workbook_rows, book.get_sheet_by_name(sheet.name)))
            for sheet in book.sheets_metadata
            if sheet.visible == SheetVisibleEnum.Visible
        ]
    except CalamineError as error:
        raise ValidationError(
            f"the workbook cannot be opened ({error}); save it again as xlsx or CSV, "
            "with no password"
        ) from None


def _cell_text(value: object) -> str:
    """A typed cell as text that can be read in only one way."""
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(value.total_seconds()), 60)
        return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    if not isinstance(value, float):
        return "" if value is None else tidy(str(value))
    if abs(value) >= _EXACT_BELOW:
        return f"{value:.14E}"  # The form that shows an id to be ruined.
    text = f"{value:.15g}"
    return f"{text}0" if text[-4:-3] == "." and "e" not in text else text  # 1.234 could be 1234.


def _workbook_rows(sheet: "CalamineSheet") -> Iterator[Row]:
    for number, values in enumerate(sheet.iter_rows() if sheet.start else (), start=1):
        if any(cells := [_cell_text(value) for value in values]):
            yield Row(number, cells)
