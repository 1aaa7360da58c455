# Reading ROS messages in their wire form: plain CDR, in either byte order.

from libc.stdint cimport int32_t, int64_t, uint16_t, uint32_t
from libc.string cimport memcpy


# Once `failed` is set, every read gives zeros, so a caller checks it once at the end.
ctypedef struct Reader:
    const char* data
    size_t size
    size_t at
    bint swapped
    bint failed


cdef inline bint host_is_little_endian() noexcept nogil:
    cdef uint16_t one = 1
    return (<char*>&one)[0] == 1


cdef inline Reader open_message(const char* message, size_t size) noexcept nogil:
    """Alignment counts from the end of the four-byte encapsulation header."""
    cdef Reader reader
    reader.failed = size < 4 or message[0] != 0 or <unsigned char>message[1] > 1
    reader.data = message if reader.failed else message + 4
    reader.size = 0 if reader.failed else size - 4
    reader.at = 0
    reader.swapped = not reader.failed and (message[1] == 1) != host_is_little_endian()
    return reader


cdef inline const char* take(Reader* reader, size_t size, size_t alignment) noexcept nogil:
    """The next `size` bytes, or NULL past the end."""
    cdef size_t start = (reader.at + alignment - 1) & ~(alignment - 1)
    if reader.failed or start > reader.size or size > reader.size - start:
        reader.failed = True
        return NULL
    reader.at = start + size
    return reader.data + start


cdef inline void read_number(Reader* reader, void* out, size_t size) noexcept nogil:
    cdef const char* source = take(reader, size, size)
    cdef size_t index
    if source != NULL and not reader.swapped:
        memcpy(out, source, size)
        return
    for index in range(size):
        (<char*>out)[index] = 0 if source == NULL else source[size - 1 - index]


cdef inline uint32_t read_count(Reader* reader) noexcept nogil:
    cdef uint32_t value = 0
    read_number(reader, &value, 4)
    return value


cdef inline double read_double(Reader* reader) noexcept nogil:
    cdef double value = 0
    read_number(reader, &value, 8)
    return value


cdef inline int64_t read_stamp(Reader* reader) noexcept nogil:
    """In nanoseconds."""
    cdef int64_t seconds = <int32_t>read_count(reader)
    return seconds * 1000000000 + read_count(reader)


cdef inline const char* read_string(Reader* reader, uint32_t* length) noexcept nogil:
    """`length` leaves out the final zero."""
    cdef uint32_t size = read_count(reader)
    cdef const char* text = take(reader, size, 1)
    length[0] = size - 1 if size and text != NULL else 0
    return reader.data if text == NULL else text
