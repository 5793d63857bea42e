"""Parses protobuf files from small schemas of our own, leaving large tensors in the file.

The schemas live in private descriptor pools, so they cannot clash with a framework in the same process.
"""

from __future__ import annotations

import functools
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from google.protobuf.message import DecodeError

from mo.errors import ModelError
from mo.graph.files import MappedFile
from mo.wire import LENGTH_DELIMITED, WireError, encode_field, encode_varint, fields

# Shorter fields are left to the protobuf library, which copies them.
_LARGE = 2048
_MAX_DEPTH = 90
# The highest field number there is. It lists the fields that were left in the file.
_SPANS = 2**29 - 1
_Descriptor = descriptor_pb2.FieldDescriptorProto


class Field(NamedTuple):
    """`type` is a protobuf scalar type or the name of a message or enum, with "[]" after it for a repeated field.

    A `bulk` field is bytes, or packed numbers. Read it with `stored_span` first: a large one is left out.
    A map is a repeated message with the fields key (1) and value (2).
    """

    number: int
    type: str
    bulk: bool = False


class Schema:
    def __init__(
        self, messages: Mapping[str, Mapping[str, Field]], enums: Mapping[str, Mapping[str, int]] | None = None
    ) -> None:
        self._messages = messages
        self._enums = enums or {}
        self._by_number = {name: {field.number: field for field in own.values()} for name, own in messages.items()}

    @functools.cached_property
    def _pool(self) -> descriptor_pool.DescriptorPool:
        file = descriptor_pb2.FileDescriptorProto(name="schema.proto", package="schema", syntax="proto3")
        for name, values in self._enums.items():
            enum = file.enum_type.add(name=name)
            for label, number in values.items():
                enum.value.add(name=label, number=number)
        for name, own in self._messages.items():
            message = file.message_type.add(name=name)
            spans = {"spans_": Field(_SPANS, "uint64[]")} if any(field.bulk for field in own.values()) else {}
            for label, field in {**own, **spans}.items():
                self._describe(message, label, field)
        pool = descriptor_pool.DescriptorPool()
        pool.Add(file)
        return pool

    def _describe(self, message: descriptor_pb2.DescriptorProto, label: str, field: Field) -> None:
        kind = field.type.removesuffix("[]")
        described = message.field.add(name=label, number=field.number, label=_Descriptor.LABEL_REPEATED)
        if kind in self._messages or kind in self._enums:
            described.type = _Descriptor.TYPE_MESSAGE if kind in self._messages else _Descriptor.TYPE_ENUM
            described.type_name = f".schema.{kind}"
        else:
            described.type = getattr(_Descriptor, f"TYPE_{kind.upper()}")
        if kind == field.type:
            # Optional, so that HasField tells a zero from an absent value.
            described.label, described.proto3_optional = _Descriptor.LABEL_OPTIONAL, True
            described.oneof_index = len(message.oneof_decl)
            message.oneof_decl.add(name=f"_{label}")

    def new(self, message: str) -> Any:
        return message_factory.GetMessageClass(self._pool.FindMessageTypeByName(f"schema.{message}"))()

    def parse(self, message: str, file: MappedFile, start: int = 0, end: int | None = None) -> Any:
        """The message in a file, or in a part of it. There is no limit on the file's size."""
        result = self.new(message)
        try:
            result.ParseFromString(self._slim(message, file, start, len(file) if end is None else end, 0))
        except (WireError, DecodeError) as error:
            reason = error if isinstance(error, WireError) else "its contents do not parse"
            raise ModelError(f"'{file.name}' is damaged, or is not the expected {message}: {reason}") from None
        return result

    def parse_text(self, message: str, file: MappedFile) -> Any:
        from google.protobuf import text_format

        try:
            return text_format.Parse(file.text(), self.new(message), allow_unknown_field=True)
        except (text_format.ParseError, RecursionError) as error:
            raise ModelError(f"'{file.name}' is not a valid text {message}: {error!s:.200}") from None

    def _slim(self, message: str, file: MappedFile, start: int, end: int, depth: int) -> bytes:
        """The same message without its large bulk fields and its large unknown ones."""
        if depth > _MAX_DEPTH:
            raise WireError(f"messages are nested more than {_MAX_DEPTH} deep")
        pieces, copied = [], start
        for number, tag_start, data_start, data_end in self._large_fields(file, start, end):
            pieces.append(file.data[copied:tag_start])
            file.note_read(tag_start - copied)
            copied = data_end
            field = self._by_number[message].get(number)
            if field is None:
                continue
            kind = field.type.removesuffix("[]")
            if field.bulk:
                span = b"".join(map(encode_varint, (number, data_start, data_end - data_start)))
                pieces.append(encode_field(_SPANS, span))
            elif kind in self._messages:
                pieces.append(encode_field(number, self._slim(kind, file, data_start, data_end, depth + 1)))
            else:
                copied = tag_start
        return b"".join([*pieces, file.data[copied:end]])

    def _large_fields(self, file: MappedFile, start: int, end: int) -> Iterator[tuple[int, int, int, int]]:
        for number, wire_type, tag_start, data_start, data_end in fields(file.data, start, end):
            if wire_type == LENGTH_DELIMITED and data_end - data_start >= _LARGE:
                yield number, tag_start, data_start, data_end


def stored_span(message: Any, name: str) -> tuple[int, int] | None:
    """The offset and length in the file of a bulk field, or None if the message itself holds whatever there is."""
    if not message.spans_:
        return None
    number, entries = message.DESCRIPTOR.fields_by_name[name].number, list(message.spans_)
    spans = [(entries[at + 1], entries[at + 2]) for at in range(0, len(entries) - 2, 3) if entries[at] == number]
    if spans and (len(spans) > 1 or len(getattr(message, name))):
        raise ModelError(f"the field {name} of a tensor is stored in several pieces")
    return spans[0] if spans else None
