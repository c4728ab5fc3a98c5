"""XML as a tree, within limits. Entities are never expanded, and nothing is fetched."""

from xml.etree.ElementTree import Element, ParseError

import defusedxml.ElementTree

from coordlab.agents.errors import InputError

MAX_ELEMENTS = 1_000_000


def read_xml(text: str, root: str, what: str) -> Element:
    """The document's tree, with the namespaces taken off its tags."""
    if text.count("<") - text.count("</") > MAX_ELEMENTS:
        raise InputError(f"the file has more than {MAX_ELEMENTS:,} XML elements.")
    try:
        tree: Element = defusedxml.ElementTree.fromstring(text.lstrip())
    except defusedxml.DefusedXmlException:
        raise InputError(f"{what} with XML entities is not read. Remove its DOCTYPE.") from None
    except ParseError as error:
        raise InputError(f"this is not valid {what}: {error}.") from None
    for element in tree.iter():
        element.tag = element.tag.rpartition("}")[2]
    if tree.tag != root:
        raise InputError(f"this is not {what}: it starts with <{tree.tag[:40]}>, not <{root}>.")
    if tree.find(".//include") is not None:
        raise InputError("XInclude is not supported. Put all of it in one file.")
    return tree


def needed(element: Element, attribute: str) -> str:
    """An attribute that must be there."""
    if not element.get(attribute):
        name = f" {element.get('name')!r}"[:60] if element.get("name") else ""
        raise InputError(f"the <{element.tag}>{name} has no {attribute!r}.")
    return element.attrib[attribute]
