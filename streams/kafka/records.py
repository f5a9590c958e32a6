"""Unpacking a fetch into records, a bounded piece at a time.

A few kilobytes of zstd can hold gigabytes, so a batch is never decompressed whole. aiokafka's C parser gets
each piece as an uncompressed batch.
"""

import struct
import zlib
from collections.abc import Buffer, Callable, Iterator
from compression import zstd
from functools import partial
from typing import Any, NamedTuple

from aiokafka.codec import snappy_decode
from aiokafka.errors import CorruptRecordException, UnsupportedCodecError
from aiokafka.record.default_records import DefaultRecord, DefaultRecordBatch
from aiokafka.record.memory_records import MemoryRecords
from aiokafka.record.util import decode_varint
from crc32c import crc32c
from lz4.frame import LZ4FrameDecompressor

PIECE_BYTES = 4 << 20
LARGEST_RECORD = 32 << 20  # In a compressed batch, a larger one is passed over and a note takes its place.

_START = struct.Struct(">qi4xb4xhi")  # Base offset, length, format, attributes, last offset's delta.
_HEADER_BYTES, _CHECKED_FROM, _ATTRIBUTES_AT, _COUNT_AT = 61, 21, 22, 57
_CODEC, _TRANSACTIONAL, _CONTROL, _SNAPPY = 0x07, 0x10, 0x20, 2
_DECOMPRESSORS: dict[int, Callable[[], Any]] = {
    1: partial(zlib.decompressobj, wbits=31),
    3: LZ4FrameDecompressor,
    4: zstd.ZstdDecompressor,
}


class Piece(NamedTuple):
    records: list[Any]
    end: int  # The offset after it. Aborted transactions and compaction leave gaps before that.
    size: int


def unpack(data: memoryview, offset: int, aborted: list[tuple[int, int]], where: str) -> Iterator[Piece]:
    """The committed records from `offset` on. `aborted` has each such transaction's producer and start."""
    upcoming, aborting = sorted(aborted, key=lambda one: -one[1]), set()
    while len(data) >= _START.size:
        base, length, version, attributes, last = _START.unpack_from(data)
        if length + 12 > len(data):
            return  # The broker cuts a fetch off anywhere.
        raw, data, end = data[: length + 12], data[length + 12 :], base + last + 1
        try:
            batch: Any = DefaultRecordBatch(raw) if version >= 2 else MemoryRecords(bytes(raw)).next_batch()
            # aiokafka's own check takes ten times as long.
            if not (crc32c(raw[_CHECKED_FROM:]) == batch.crc if version >= 2 else batch.validate_crc()):
                raise ValueError
            while upcoming and upcoming[-1][1] <= base:
                aborting.add(upcoming.pop()[0])
            if version < 2:
                pieces: Any = [Piece(list(batch), base + 1, length)]
            elif attributes & _CONTROL:
                aborting.discard(batch.producer_id)
                pieces = [Piece([], end, 0)]
            elif attributes & _TRANSACTIONAL and batch.producer_id in aborting:
                pieces = [Piece([], end, 0)]
            elif attributes & _CODEC:
                pieces = _decompressed(raw, batch)
            else:
                pieces = [Piece(list(batch), end, length)]
            for piece in pieces:
                if piece.records and piece.records[0].offset < offset:
                    piece = piece._replace(records=[one for one in piece.records if one.offset >= offset])
                if piece.end > offset:
                    offset = piece.end
                    yield piece
        except CorruptRecordException, ValueError, RuntimeError, zlib.error, zstd.ZstdError:
            raise CorruptRecordException(f"offset {offset} of {where}") from None


def _decompressed(raw: memoryview, batch: DefaultRecordBatch) -> Iterator[Piece]:
    header = bytearray(raw[:_HEADER_BYTES])
    header[_ATTRIBUTES_AT] &= ~_CODEC
    left = int.from_bytes(header[_COUNT_AT:])

    def parsed(body: Any, count: int) -> list[Any]:
        header[_COUNT_AT:] = count.to_bytes(4)
        return list(DefaultRecordBatch(b"".join([header, body])))

    chunks = _chunks(batch.compression_type, raw[_HEADER_BYTES:])
    pending: Any = next(chunks, b"")
    for chunk in chunks:
        pending = bytearray().join([pending, chunk])
        count, size, next_size = _whole_records(pending)
        if count:
            records, left = parsed(memoryview(pending)[:size], count), left - count
            del pending[:size]
            yield Piece(records, records[-1].offset + 1, size)
        if next_size > LARGEST_RECORD:
            note, left = _note_for(pending, batch, next_size), left - 1
            while next_size > len(pending):
                next_size, pending = next_size - len(pending), next(chunks)
            pending = pending[next_size:]
            yield Piece([note], note.offset + 1, 0)
    yield Piece(parsed(pending, left), batch.next_offset, len(pending))


def _chunks(codec: int, data: Any) -> Iterator[Buffer]:
    if codec == _SNAPPY:  # It cannot expand more than 22 times.
        yield snappy_decode(data)
        return
    if codec not in _DECOMPRESSORS:
        raise UnsupportedCodecError(f"compression codec {codec}")
    while data:
        frame = _DECOMPRESSORS[codec]()
        while not frame.eof:
            if chunk := frame.decompress(data, PIECE_BYTES):
                yield chunk
            elif not frame.eof:
                raise ValueError
            data = getattr(frame, "unconsumed_tail", b"")  # Only zlib hands it back.
        data = frame.unused_data


def _whole_records(data: bytearray) -> tuple[int, int, int]:
    """How many there are at the start, their size, and the size of the cut one after them if it shows."""
    count = size = 0
    while len(data) - size > 32:  # Enough for the fields before a record's key.
        length, body = decode_varint(data, size)
        if length <= 0:
            raise ValueError
        if body + length > len(data):
            return count, size, body + length - size
        count, size = count + 1, body + length
    return count, size, 0


def _note_for(start: bytearray, batch: DefaultRecordBatch, size: int) -> Any:
    _, at = decode_varint(start, decode_varint(start, 0)[1] + 1)
    offset = batch.base_offset + decode_varint(start, at)[0]
    note = f"A record of {size:,} bytes, which is too large to read.".encode()
    return DefaultRecord(offset, batch.max_timestamp, batch.timestamp_type, None, note, [])
