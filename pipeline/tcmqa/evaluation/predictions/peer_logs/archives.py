"""Members of a zip archive, also those packed with Zstandard, which `zipfile` reads only from Python 3.14 on."""

import struct
import zlib
from typing import cast
from zipfile import BadZipFile, ZipFile, ZipInfo

import pyarrow as pa

from tcmqa.core import limits
from tcmqa.errors import InputError

_ZSTANDARD = 93
_LOCAL_HEADER = struct.Struct("<26xHH")  # it ends with the lengths of the name and of the extra field


def member_bytes(archive: ZipFile, member: ZipInfo) -> bytes:
    if max(member.file_size, member.compress_size) > limits.JSON_BYTES:
        raise InputError(f"its part {member.filename} is over the limit of {limits.JSON_BYTES // limits.MB} MB")
    try:
        return _from_zstandard(archive, member) if member.compress_type == _ZSTANDARD else archive.read(member)
    except (BadZipFile, OSError, EOFError, RuntimeError, struct.error, zlib.error, pa.ArrowException) as error:
        raise InputError(f"its part {member.filename} is damaged", str(error)) from None


def _from_zstandard(archive: ZipFile, member: ZipInfo) -> bytes:
    file = archive.fp
    assert file
    file.seek(member.header_offset)
    file.seek(sum(_LOCAL_HEADER.unpack(file.read(_LOCAL_HEADER.size))), 1)
    with pa.CompressedInputStream(pa.BufferReader(file.read(member.compress_size)), "zstd") as stream:
        data = stream.read(member.file_size)
    if zlib.crc32(data) != member.CRC:
        raise BadZipFile("its checksum is wrong")
    return cast("bytes", data)
