"""Reads an .xml file, and maps the .bin file beside it."""

from __future__ import annotations

from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException, ElementTree

from mo.errors import ModelError, MoError, UnsupportedError
from mo.front.formats import open_model
from mo.front.ir.graphs import GraphReader
from mo.front.ir.weights import WeightReader
from mo.front.source import SourceGraph
from mo.graph.files import MappedFile
from mo.rewrite.context import Context

# Entries of rt_info that tell how the file was made, and so do not hold for the one that is written.
_OF_THE_CONVERSION = ("MO_version", "Runtime_version", "OpenVINO Runtime", "conversion_parameters", "legacy_frontend")
_MAX_DEPTH = 32


def read(context: Context) -> SourceGraph:
    file = open_model(context.options)
    net = _parse(file)
    version = net.get("version", "unknown")
    if version not in ("10", "11"):
        raise UnsupportedError(
            f"'{file.name}' is IR version {version:.20}; only versions 10 and 11 are read. Convert its source again."
        )
    if net.find("pre-process/channel") is not None:
        raise UnsupportedError(f"'{file.name}' has a <pre-process> section; remove it and give --mean_values instead")
    compressed = net.find("layers/layer/rt_info/attribute[@name='decompression']") is not None
    try:
        graph = GraphReader(WeightReader(file), int(version), compressed).main_graph(net)
    except MoError as error:
        raise type(error)(f"{error.message} (in '{file.name}')", error.node) from None
    graph.metadata = _metadata(net)
    return graph


def _metadata(net: Element) -> dict[tuple[str, ...], str]:
    found = {}
    pending: list[tuple[tuple[str, ...], Element]] = [((), item) for item in net.findall("rt_info/*")[::-1]]
    while pending:
        outer, item = pending.pop()
        path = (*outer, item.get("name", item.tag) if item.tag == "info" else item.tag)
        if path[0] not in _OF_THE_CONVERSION and len(path) <= _MAX_DEPTH:
            if (text := item.get("value")) is not None:
                found[path] = text
            pending += [(path, inner) for inner in reversed(item)]
    return found


def _parse(file: MappedFile) -> Element:
    try:
        net: Element = ElementTree.fromstring(file.data[:].lstrip(), forbid_dtd=True)
    except DefusedXmlException:
        raise ModelError(f"'{file.name}' declares a document type or entities, which IR never does") from None
    except (ParseError, LookupError, ValueError) as error:
        raise ModelError(f"'{file.name}' is not well-formed XML: {error}") from None
    if net.tag.lower() != "net":
        raise ModelError(f"'{file.name}' is XML, but not IR: its root is <{net.tag:.40}>, not <net>")
    return net
