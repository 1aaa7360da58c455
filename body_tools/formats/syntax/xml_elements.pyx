"""XML elements that know their line, and the handlers that build them from expat's events."""

from body_tools.diagnostics import Location
from body_tools.formats.reading.limits import MAX_ELEMENTS, MAX_LINKS, MAX_NESTING, enforce


cdef class Element:
    cdef readonly str tag, file
    cdef readonly dict attributes
    cdef readonly list children
    cdef readonly Py_ssize_t line

    @property
    def location(self):
        return Location(self.file, self.line)

    def find(self, str tag):
        cdef Element child
        for child in self.children:
            if child.tag == tag:
                return child
        return None

    def find_all(self, str tag):
        cdef Element child
        return [child for child in self.children if child.tag == tag]


cdef class TreeBuilder:
    """`open` holds the document, then each element whose end is still to come."""

    cdef readonly list open
    cdef object parser
    cdef str file
    cdef Py_ssize_t lines_before, elements, links, most_elements, deepest

    def __init__(self, parser, str file, Py_ssize_t lines_before):
        self.parser, self.file, self.lines_before = parser, file, lines_before
        self.most_elements, self.deepest = MAX_ELEMENTS, MAX_NESTING
        self.open = [new_element("", {}, file, 0)]

    def start(self, str tag, dict attributes):
        cdef Py_ssize_t depth = len(self.open), line = self.parser.CurrentLineNumber
        cdef Element element = new_element(tag, attributes, self.file, line + self.lines_before)
        (<Element> self.open[depth - 1]).children.append(element)
        self.open.append(element)
        self.elements += 1
        if depth == 2 and tag == "link":
            self.links += 1
            enforce(self.links, MAX_LINKS, "links", element.location)
        if self.elements > self.most_elements or depth > self.deepest:
            enforce(self.elements, MAX_ELEMENTS, "XML elements", element.location)
            enforce(depth, MAX_NESTING, "levels of nesting", element.location)

    def end(self, tag):
        self.open.pop()


cdef Element new_element(str tag, dict attributes, str file, Py_ssize_t line):
    cdef Element element = Element.__new__(Element)
    element.tag, element.attributes, element.children = tag, attributes, []
    element.file, element.line = file, line
    return element
