"""Reading a posted form, and refusing one that another site sent."""

import hmac
import re
from collections.abc import Mapping
from email.message import Message
from email.parser import BytesParser
from email.utils import collapse_rfc2231_value
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

from starlette.datastructures import ImmutableMultiDict

from semantic_loop.errors import ForbiddenError, ValidationError
from semantic_loop.models.fields import storable

_MAX_FIELDS = 2000
_MAX_TEXTS = 100
_MAX_PASTED = 100_000


class Upload(NamedTuple):
    name: str
    data: bytes


class Form(ImmutableMultiDict[str, str]):
    """A field that is missing reads as blank, as a box that was not ticked does."""

    upload: Upload | None = None

    def text(self, name: str) -> str:
        """Browsers send every line break as two characters."""
        return self.get(name, "").replace("\r\n", "\n").strip()

    def given(self, *names: str) -> dict[str, str]:
        """Those of the fields that were filled in."""
        return {name: self.text(name) for name in names if self.text(name)}

    def pasted_texts(self) -> list[str]:
        """One on each line; or, if the box for it is ticked, parted by lines of three dashes."""
        pasted = self.text("texts")
        separator = r"\n[ \t]*---+[ \t]*(?:\n|$)" if self.text("long") else r"\n"
        texts = [*dict.fromkeys(filter(None, map(str.strip, re.split(separator, f"\n{pasted}"))))]
        if not texts:
            raise ValidationError("write at least one text")
        if len(texts) > _MAX_TEXTS or len(pasted) > _MAX_PASTED:
            raise ValidationError(
                f"this takes {_MAX_TEXTS} texts and {_MAX_PASTED:,} characters; paste fewer"
            )
        return texts


def is_multipart(headers: Mapping[str, str]) -> bool:
    return headers.get("content-type", "").lower().startswith("multipart/form-data")


def read_form(body: bytes, headers: Mapping[str, str]) -> Form:
    if body.count(b"\r\n--" if is_multipart(headers) else b"&") > _MAX_FIELDS:
        raise ValidationError(f"the form has over {_MAX_FIELDS:,} fields; send less at once")
    if not is_multipart(headers):
        return Form(parse_qsl(body.decode(errors="replace"), keep_blank_values=True))
    head = f"content-type: {headers['content-type']}\r\n\r\n".encode(errors="replace")
    fields, upload = [], None
    for part in BytesParser().parsebytes(head + body).walk():
        name = part.get_param("name", header="content-disposition")
        data = part.get_payload(decode=True)
        if not (name and isinstance(data, bytes)):
            continue
        if part.get_filename() is None:
            fields.append((collapse_rfc2231_value(name), data.decode(errors="replace")))
        elif data:
            upload = Upload(_file_name(part), data)
    form = Form(fields)
    form.upload = upload
    return form


def check_site(headers: Mapping[str, str]) -> None:
    """A browser says which site sent a form. A program says nothing, and has no cookie to abuse."""
    if site := headers.get("sec-fetch-site"):
        is_ours = site in ("same-origin", "none")
    else:
        is_ours = "origin" not in headers or _host(headers["origin"]) == headers.get("host")
    if not is_ours:
        raise ForbiddenError("this form was sent from another site, so nothing was changed")


def check_token(form: Form, token: str) -> None:
    if not hmac.compare_digest(form.text("token").encode(errors="replace"), token.encode()):
        raise ForbiddenError(
            "this form is from an earlier sign-in, so nothing was changed; go back, copy what you "
            "wrote, and reload the page"
        )


def _host(origin: str) -> str:
    try:
        return urlsplit(origin).netloc
    except ValueError:
        return ""


def _file_name(part: Message) -> str:
    """Browsers send it as plain UTF-8, which the parser leaves undecoded in the raw header."""
    raw = next(value for name, value in part.raw_items() if name.lower() == "content-disposition")
    name = raw.partition('filename="')[2].partition('"')[0]
    return storable(name.encode(errors="surrogateescape").decode(errors="replace"))
