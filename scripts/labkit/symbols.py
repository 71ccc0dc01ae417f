"""Drops the symbols that nothing in a dump refers to: most of a small dump's packed size."""

import struct
from collections.abc import Iterator

HEADER_SIZE = 31
RECORD_HEADER = struct.Struct(">BII")
UTF8, LOAD_CLASS, FRAME, HEAP_DUMP, SEGMENT = 0x01, 0x02, 0x04, 0x0C, 0x1C
CLASS, INSTANCE, OBJECT_ARRAY, PRIMITIVE_ARRAY = 0x20, 0x21, 0x22, 0x23
LONG = 11

# Every size and offset here assumes a 64-bit JVM.
ROOT_SIZES = {0xFF: 8, 0x01: 16, 0x02: 16, 0x03: 16, 0x04: 12, 0x05: 8, 0x06: 12, 0x07: 8, 0x08: 16}
VALUE_SIZES = {2: 8, 4: 1, 5: 2, 6: 4, 7: 8, 8: 1, 9: 2, 10: 4, LONG: 8}


def without_unused(dump: bytes) -> bytes:
    """The same dump, byte for byte, less its unreferenced UTF8 records."""
    records = list(_records(dump))
    used: set[int] = set()
    for record in records:
        tag, body = record[0], record[RECORD_HEADER.size :]
        if tag == LOAD_CLASS:
            used.update(struct.unpack_from(">Q", body, 16))
        elif tag == FRAME:
            used.update(struct.unpack_from(">3Q", body, 8))
        elif tag in (HEAP_DUMP, SEGMENT):
            _note_heap(body, used)
    kept = (r for r in records if r[0] != UTF8 or _number(r, RECORD_HEADER.size, 8) in used)
    return dump[:HEADER_SIZE] + b"".join(kept)


def _records(dump: bytes) -> Iterator[bytes]:
    at = HEADER_SIZE
    while at < len(dump):
        end = at + RECORD_HEADER.size + RECORD_HEADER.unpack_from(dump, at)[2]
        yield dump[at:end]
        at = end


def _note_heap(body: bytes, used: set[int]) -> None:
    at = 0
    while at < len(body):
        tag, at = body[at], at + 1
        if tag == INSTANCE:
            at += 24 + _number(body, at + 20, 4)
        elif tag == OBJECT_ARRAY:
            at += 24 + 8 * _number(body, at + 12, 4)
        elif tag == PRIMITIVE_ARRAY:
            length, kind = _number(body, at + 12, 4), body[at + 16]
            if kind == LONG:
                # A Throwable's backtrace names its methods by symbol id, in a long[].
                used.update(struct.unpack_from(f">{length}Q", body, at + 17))
            at += 17 + length * VALUE_SIZES[kind]
        elif tag == CLASS:
            at = _note_class(body, at, used)
        else:
            at += ROOT_SIZES[tag]


def _note_class(body: bytes, at: int, used: set[int]) -> int:
    """Note the names of a class's fields, and return where its record ends."""
    at += 66  # The fixed part, and a constant pool that HotSpot leaves empty.
    for has_value in (True, False):  # Static fields, then instance fields.
        count, at = _number(body, at, 2), at + 2
        for _ in range(count):
            used.add(_number(body, at, 8))
            at += 9 + (VALUE_SIZES[body[at + 8]] if has_value else 0)
    return at


def _number(data: bytes, at: int, size: int) -> int:
    return int.from_bytes(data[at : at + size], "big")
