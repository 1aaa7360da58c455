"""Reads long runs of numbers from text, which is most of the work in a text mesh file."""

from cpython.object cimport PyObject
from libc.math cimport INFINITY, NAN
from libc.stdint cimport uint64_t

from body_tools._native.arrays cimport doubles_of

import numpy as np

from body_tools.formats.reading.limits import MAX_NUMBERS, enforce


cdef extern from "Python.h":
    double PyOS_string_to_double(const char* text, char** end, PyObject* overflow) except? -1.0


# A double holds each of these exactly, so that one product or quotient is rounded correctly.
cdef double[23] POWERS_OF_TEN = [
    1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11,
    1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22,
]
cdef uint64_t EXACT_BELOW = 1ULL << 53


def scan_numbers(bytes text not None, Py_ssize_t start=0):
    """The numbers from `start` on, and the offset of the first thing that is none.

    Blanks, commas and comments from `#` to the end of the line separate them. `nan` and `inf` count,
    since exporters write them for the normals of flat triangles.
    """
    if not 0 <= start <= len(text):
        raise IndexError("start is outside the text")
    # Every loop below stops at the zero byte that Python keeps after the text.
    cdef const char* base = text
    cdef const char* here = skip_separators(base + start)
    cdef const char* first = here
    cdef const char* end = here
    cdef Py_ssize_t count = 0, index, most = MAX_NUMBERS
    with nogil:
        while count <= most:
            end = number_end(here)
            if end == here:
                break
            count += 1
            here = skip_separators(end)
    if count > most:
        enforce(count, most, "numbers in one list", None)
    numbers = np.empty(count)
    cdef double* values = doubles_of(numbers)
    for index in range(count):
        values[index] = convert(first, &end)
        first = skip_separators(end)
    return numbers, here - base


def count_words(bytes text not None):
    """About how many words, strings and brackets a VRML text has, numbers aside."""
    cdef const char* here = text
    cdef const char* end = here + len(text)
    cdef const char* after
    cdef Py_ssize_t count = 0
    with nogil:
        while here < end:
            here = skip_separators(here)
            after = number_end(here)
            if after == here and here < end:
                count += 1
                after += 1
                if here[0] == b'"':
                    while after[0] != b'"' and after[0] != 0:
                        after += 1
                    after += after < end
                elif is_in_word(here[0]):
                    while is_in_word(after[0]):
                        after += 1
            here = after
    return count


cdef inline bint is_in_word(char c) noexcept nogil:
    return not (0 <= c <= 32 or c in b',#"[]{}')


cdef inline bint is_digit(char c) noexcept nogil:
    return c >= b"0" and c <= b"9"


cdef inline int hex_digit(char c) noexcept nogil:
    if is_digit(c):
        return c - 48
    return (c | 32) - 87 if (c | 32) >= b"a" and (c | 32) <= b"f" else -1


cdef inline bint is_hex(const char* p) noexcept nogil:
    return p[0] == b"0" and (p[1] | 32) == b"x" and hex_digit(p[2]) >= 0


cdef inline const char* skip_separators(const char* p) noexcept nogil:
    while True:
        if p[0] == b" " or p[0] == b"," or (p[0] >= 9 and p[0] <= 13):
            p += 1
        elif p[0] == b"#":
            while p[0] != b"\n" and p[0] != 0:
                p += 1
        else:
            return p


cdef inline const char* skip_digits(const char* p) noexcept nogil:
    while is_digit(p[0]):
        p += 1
    return p


cdef inline const char* skip_sign(const char* p) noexcept nogil:
    return p + (p[0] == b"-" or p[0] == b"+")


cdef inline bint has_exponent(const char* p) noexcept nogil:
    return (p[0] | 32) == b"e" and is_digit(skip_sign(p + 1)[0])


cdef inline bint is_word(const char* p, const char* word) noexcept nogil:
    """Whether the three letters of `word` stand alone at `p`, in any case."""
    if (p[0] | 32) != word[0] or (p[1] | 32) != word[1] or (p[2] | 32) != word[2]:
        return False
    return not is_in_word(p[3])


cdef inline const char* number_end(const char* start) noexcept nogil:
    """The end of the number at `start`, or `start` if there is none."""
    cdef const char* p = skip_sign(start)
    if is_hex(p):
        p += 2
        while hex_digit(p[0]) >= 0:
            p += 1
        return p
    if not (is_digit(p[0]) or (p[0] == b"." and is_digit(p[1]))):
        return p + 3 if is_word(p, b"nan") or is_word(p, b"inf") else start
    p = skip_digits(p)
    if p[0] == b".":
        p = skip_digits(p + 1)
    if has_exponent(p):
        p = skip_digits(skip_sign(p + 1))
    return start if p[0] == b"." else p


cdef inline double convert(const char* start, const char** end) except? -1.0:
    """The value of a number that `number_end` accepted."""
    cdef const char* p = skip_sign(start)
    cdef const char* exponent_sign
    cdef double value = 0
    cdef uint64_t mantissa = 0
    cdef Py_ssize_t power = 0, exponent = 0
    cdef bint past_point = False
    cdef char* stop
    if is_hex(p):
        p += 2
        while hex_digit(p[0]) >= 0:
            value = 16 * value + hex_digit(p[0])
            p += 1
    elif p[0] > b"9":
        value = NAN if (p[0] | 32) == b"n" else INFINITY
        p += 3
    else:
        while mantissa < EXACT_BELOW and (is_digit(p[0]) or p[0] == b"."):
            if p[0] == b".":
                past_point = True
            else:
                mantissa = 10 * mantissa + (p[0] - 48)
                power -= past_point
            p += 1
        if has_exponent(p):
            exponent_sign = p + 1
            p = skip_sign(p + 1)
            while is_digit(p[0]) and exponent < 1000:
                exponent = 10 * exponent + (p[0] - 48)
                p += 1
            power += -exponent if exponent_sign[0] == b"-" else exponent
        if mantissa >= EXACT_BELOW or exponent >= 1000 or not -22 <= power <= 22:
            value = PyOS_string_to_double(start, &stop, NULL)
            end[0] = stop
            return value
        value = mantissa * POWERS_OF_TEN[power] if power >= 0 else mantissa / POWERS_OF_TEN[-power]
    end[0] = p
    return -value if start[0] == b"-" else value
