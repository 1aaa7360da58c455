"""An MJCF file with its includes in place, and the sections of it."""

from __future__ import annotations

import os
from pathlib import Path

from body_tools.errors import ModelError
from body_tools.formats.reading.context import Context
from body_tools.formats.reading.limits import MAX_ELEMENTS, MAX_NESTING, MAX_TEXT_BYTES, enforce
from body_tools.formats.reading.recording import recorded
from body_tools.formats.reading.sources import locate, locate_model
from body_tools.formats.syntax.xml_elements import Element
from body_tools.formats.syntax.xml_tree import parse_xml, read_xml_text


class Document:
    """The elements of one model. Each keeps the file and the line that it was written on.

    Attributes:
        top: The <mujoco> element, in which each <include> is replaced by what its file holds.
        directory: The folder of the main file, at which relative paths start.
    """

    def __init__(self, top: Element, path: Path, context: Context) -> None:
        self.top, self.directory, self._context = top, path.parent, context
        self._included: dict[str, Element] = {}
        self._expand(top, 1)

    def sections(self, tag: str) -> list[Element]:
        """Return the top-level elements with this tag. MJCF lets every section appear many times."""
        return self.top.find_all(tag)

    def entries(self, section: str, tag: str | None = None) -> list[Element]:
        """Return the children of every section of one kind, or only those with `tag`."""
        return [
            item for owner in self.sections(section) for item in owner.children if tag in (None, item.tag)
        ]

    def folder_for(self, name: str, element: Element, subfolder: str = "") -> Path:
        """Return the folder at which a file name starts: the main file's, or else the element's file's."""
        usual, beside = self.directory / subfolder, Path(element.file).parent
        if beside == self.directory:
            return usual

        def choose() -> bytes:
            for folder in (usual, beside / subfolder, beside):
                _, advice = locate(name, folder, element.location, self._context.report)
                if not advice:
                    return os.fsencode(folder)
            return os.fsencode(usual)

        return Path(os.fsdecode(recorded("look-up", f"folder of {name} in {element.location}", choose)))

    def _expand(self, parent: Element, depth: int) -> None:
        enforce(depth, MAX_NESTING, "levels of nesting", parent.location)
        self._context.spend(len(parent.children), MAX_ELEMENTS, "XML elements", parent.location)
        children = []
        for child in parent.children:
            if child.tag == "include":
                children += self._include(child, depth)
                continue
            children.append(child)
            if child.children:
                self._expand(child, depth + 1)
        parent.children[:] = children

    def _include(self, element: Element, depth: int) -> list[Element]:
        location = element.location
        if not (name := element.attributes.get("file", "").strip()):
            raise ModelError(location, "<include> has no 'file'", "add that attribute")
        path = locate_model(name, self.folder_for(name, element), location, self._context.report)
        with self._context.including(path, location):
            if (first := self._included.setdefault(os.path.realpath(path), element)) is not element:
                cause = f"'{name}' is already included at {first.location}"
                raise ModelError(location, cause, "MuJoCo includes a file only once")
            text = read_xml_text(path, MAX_TEXT_BYTES)
            self._context.spend(len(text), MAX_TEXT_BYTES, "characters of included text", location)
            top = parse_xml(text, str(path))
            self._expand(top, depth)
        return top.children
