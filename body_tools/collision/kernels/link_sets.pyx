"""Lists the pairs among many bodies. It is compiled, so that adding one body to hundreds is quick."""

cimport cython
from libc.stdint cimport uint8_t

from body_tools._native.arrays cimport allocate, bytes_of, ints_of

import numpy as np


# Two links of different bodies make a pair if, between them, they have both of these marks.
cdef enum:
    FIRST_MARK = 1
    SECOND_MARK = 2
    BOTH_MARKS = 3
    EXCLUDED = 4


ctypedef struct Span:
    int start
    int stop


ctypedef struct Override:
    Span sides[2]
    bint checked


@cython.final
cdef class LinkSet:
    def __cinit__(self, body, links, names, static_links, matrix, bint is_carried):
        self.count, self.link_count, self.is_carried = len(links), len(body.links), is_carried
        self.names, self.links = tuple(names), tuple([body.link(name) for name in links])
        self.trees, self.owners = [], []
        self.matrix = np.ascontiguousarray(matrix, np.uint8).reshape(self.count, self.count)
        self.active = <ActiveLink*>allocate(self.owners, self.count, sizeof(ActiveLink))
        for row, name in enumerate(links):
            self.active[row].link, self.active[row].is_static = body.link_index(name), name in static_links


def checked_pairs(list sets, list overrides, bint robot_only):
    cdef list owners = []
    cdef LinkSet links
    cdef uint8_t* marks = <uint8_t*>allocate(owners, total_count(sets), 1)
    cdef int row, start = 0
    for links in sets:
        for row in range(links.count):
            marks[start + row] = 0 if links.active[row].is_static else FIRST_MARK
            marks[start + row] |= SECOND_MARK if links.is_carried or not robot_only else 0
        start += links.count
    return list_pairs(sets, overrides, marks, True)


def static_pairs(list sets, list overrides, set focus):
    cdef list owners = []
    cdef LinkSet links
    cdef uint8_t* marks = <uint8_t*>allocate(owners, total_count(sets), 1)
    cdef int row, mark, start = 0
    for links in sets:
        mark = BOTH_MARKS if links in focus else SECOND_MARK
        for row in range(links.count):
            marks[start + row] = mark if links.active[row].is_static else EXCLUDED
        start += links.count
    return list_pairs(sets, overrides, marks, False)


cdef int total_count(list sets) except -1:
    cdef LinkSet links
    cdef int count = 0
    for links in sets:
        count += links.count
    return count


cdef object list_pairs(list sets, list overrides, const uint8_t* marks, bint with_own_pairs):
    cdef list owners = []
    cdef LinkSet links
    cdef int first, second, mark, index, stop, start = 0, count = total_count(sets)
    cdef Py_ssize_t most = 0
    # For each mark, the links that complete it, and how many of those are in the sets so far.
    cdef int* partners = <int*>allocate(owners, 4 * count, sizeof(int))
    cdef int[4] partner_counts = [0, 0, 0, 0], passed = [0, 0, 0, 0]
    for second in range(count - 1, -1, -1):
        most += 0 if marks[second] == EXCLUDED else partner_counts[marks[second]]
        for mark in range(4):
            if mark | marks[second] == BOTH_MARKS:
                partners[mark * count + partner_counts[mark]] = second
                partner_counts[mark] += 1
    for links in sets:
        most += <Py_ssize_t>links.count * links.count // 2
    pairs = np.empty((most, 2), np.intc)
    cdef int* begin = ints_of(pairs)
    cdef int* out = begin
    cdef const uint8_t* own
    cdef const Override* spans = resolve(sets, overrides, owners)
    # A link's entry is 1 + the first link of the last pair with it that an override forbids.
    cdef int* forbidden = <int*>allocate(owners, count, sizeof(int))
    for links in sets:
        own = bytes_of(links.matrix)
        for first in range(start, start + links.count):
            mark = marks[first]
            if mark == EXCLUDED:
                continue
            forbid(spans, len(overrides), first, forbidden)
            stop = start + links.count if with_own_pairs and mark & SECOND_MARK else 0
            for second in range(first + 1, stop):
                if own[(first - start) * links.count + second - start] and forbidden[second] != first + 1:
                    out[0], out[1] = first, second
                    out += 2
            # The partners are in descending order.
            while passed[mark] < partner_counts[mark] and (
                partners[mark * count + partner_counts[mark] - 1 - passed[mark]] < start + links.count
            ):
                passed[mark] += 1
            for index in range(partner_counts[mark] - 1 - passed[mark], -1, -1):
                second = partners[mark * count + index]
                if forbidden[second] != first + 1:
                    out[0], out[1] = first, second
                    out += 2
        start += links.count
    return pairs[:(out - begin) // 2]


cdef Override* resolve(list sets, list overrides, list owners) except NULL:
    cdef Override* spans = <Override*>allocate(owners, len(overrides), sizeof(Override))
    cdef LinkSet links
    cdef int side, row, count, start = 0
    cdef dict starts = {}
    for links in sets if overrides else ():
        starts[links] = start
        start += links.count
    for index, override in enumerate(overrides):
        spans[index].checked = override[4]
        for side in range(2):
            links, row = override[2 * side], override[2 * side + 1]
            start, count = starts[links] + max(row, 0), links.count if row < 0 else 1
            spans[index].sides[side] = Span(start, start + count)
    return spans


cdef inline void forbid(const Override* spans, int count, int first, int* forbidden) noexcept:
    cdef int index, side, second
    for index in range(count):
        for side in range(2):
            if spans[index].sides[side].start <= first < spans[index].sides[side].stop:
                for second in range(spans[index].sides[1 - side].start, spans[index].sides[1 - side].stop):
                    forbidden[second] = 0 if spans[index].checked else first + 1
