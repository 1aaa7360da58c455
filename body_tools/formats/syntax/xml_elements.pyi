from xml.parsers.expat import XMLParserType

from body_tools.diagnostics import Location

class Element:
    tag: str
    file: str
    attributes: dict[str, str]
    children: list[Element]
    line: int
    @property
    def location(self) -> Location: ...
    def find(self, tag: str) -> Element | None: ...
    def find_all(self, tag: str) -> list[Element]: ...

class TreeBuilder:
    open: list[Element]
    def __init__(self, parser: XMLParserType, file: str, lines_before: int) -> None: ...
    def start(self, tag: str, attributes: dict[str, str]) -> None: ...
    def end(self, tag: str) -> None: ...
