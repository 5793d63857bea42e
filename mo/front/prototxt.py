"""Protobuf's text format without a schema, so that the fields of any fork are read."""

from __future__ import annotations

import codecs
import re
from collections.abc import Iterator
from typing import Any, TypeAlias

from mo.errors import ModelError
from mo.graph.files import MappedFile

# A field that appears once is its value, and a repeated one a tuple. A value is a number, a boolean, text or a message.
Message: TypeAlias = dict[str, Any]

_MAX_DEPTH = 32
_TOKEN = re.compile(r"""#[^\n]*|("(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'|[\w.+-]+|\S)""")
_UNDECODED = re.compile("[\udc80-\udcff]")
_NAME = re.compile(r"[A-Za-z_]\w*")
_INTEGER = re.compile(r"-?(?:0[xX][0-9a-fA-F]{1,16}|(0[0-7]{1,22})|[1-9][0-9]{0,19}|0)")
_FLOAT = re.compile(r"(-?(?:(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:e[+-]?[0-9]++)?|inf(?:inity)?|nan))f?", re.IGNORECASE)
_ESCAPE = re.compile(rb"\\(?:[0-3]?[0-7]{1,2}|x[0-9a-fA-F]{2}|[abfnrtv\\'\"])")
_BOOLEANS = {"true": True, "True": True, "t": True, "false": False, "False": False, "f": False}
_CLOSERS = {"{": "}", "<": ">"}


def listed(message: Message, name: str) -> tuple[Any, ...]:
    """The values of a repeated field."""
    value = message.get(name, ())
    return value if isinstance(value, tuple) else (value,)


def parse(file: MappedFile) -> Message:
    return _Parser(file).message("", 0)


class _Parser:
    def __init__(self, file: MappedFile) -> None:
        # Caffe skips a comment in any encoding.
        self._name, self._text = file.name, str(file.data, "utf-8-sig", "surrogateescape")
        self._matches = (match for match in _TOKEN.finditer(self._text) if match[1])
        self._token, self._position = "", 0
        self._take()

    def _take(self) -> str:
        taken, match = self._token, next(self._matches, None)
        self._token, self._position = (match[1], match.start()) if match else ("", len(self._text))
        if _UNDECODED.search(self._token):
            raise ModelError(f"'{self._name}' is not UTF-8 text (line {self._line()}); save it as UTF-8")
        return taken

    def _line(self) -> int:
        return self._text.count("\n", 0, self._position) + 1

    def _accept(self, *tokens: str) -> bool:
        if found := self._token in tokens:
            self._take()
        return found

    def _expected(self, what: str) -> ModelError:
        found = repr(self._token[:40]) if self._token else "the end of the file"
        return ModelError(f"'{self._name}' is not a valid prototxt: line {self._line()} needs {what}, but has {found}")

    def message(self, closer: str, depth: int) -> Message:
        if depth > _MAX_DEPTH:
            raise ModelError(f"'{self._name}' nests messages more than {_MAX_DEPTH} deep")
        fields: dict[str, list[Any]] = {}
        while not self._accept(closer):
            if not _NAME.fullmatch(self._token):
                raise self._expected(f"a field name or '{closer}'" if closer else "a field name")
            name = self._take()
            if not self._accept(":") and self._token not in (*_CLOSERS, "["):
                raise self._expected("':' or '{'")
            fields.setdefault(name, []).extend(self._list(depth) if self._accept("[") else [self._value(depth)])
            self._accept(",", ";")
        return {name: values[0] if len(values) == 1 else tuple(values) for name, values in fields.items() if values}

    def _list(self, depth: int) -> Iterator[Any]:
        while not self._accept("]"):
            yield self._value(depth)
            if not self._accept(",") and self._token != "]":
                raise self._expected("',' or ']'")

    def _value(self, depth: int) -> Any:
        if self._token in _CLOSERS:
            return self.message(_CLOSERS[self._take()], depth + 1)
        pieces = []
        while len(self._token) > 1 and self._token[0] in "\"'":
            pieces.append(_ESCAPE.sub(lambda match: codecs.escape_decode(match[0])[0], self._take()[1:-1].encode()))
        if pieces:
            return b"".join(pieces).decode(errors="replace")
        if match := _INTEGER.fullmatch(self._token):
            return int(self._take(), 8 if match[1] else 0)
        if match := _FLOAT.fullmatch(self._token):
            self._take()
            return float(match[1])
        if not _NAME.fullmatch(self._token):
            raise self._expected("a value")
        word = self._take()
        return _BOOLEANS.get(word, word)
