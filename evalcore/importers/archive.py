"""Zip archives, which workbooks and Inspect's logs are. No member unpacks past the size that it declares."""

import io
import struct
import zipfile
import zlib
from collections.abc import Iterator

from evalcore import limits
from evalcore.errors import InputError

_ZSTANDARD = 93  # A method that `zipfile` only learns in Python 3.14.
_CHUNK = 2**22
_DAMAGE = (zipfile.BadZipFile, zlib.error, struct.error, EOFError, OSError, ValueError, RuntimeError)


def _damaged() -> InputError:
    return InputError("it is an archive or workbook that is damaged, cut off or locked. Export it again.")


class Archive:
    def __init__(self, data: bytes) -> None:
        self.data = data
        try:
            self._zip = zipfile.ZipFile(io.BytesIO(data))
        except _DAMAGE as error:
            raise _damaged() from error
        limits.check_unpacked_size(sum(member.file_size for member in self._zip.infolist()))
        # Of two members with one name, the later counts.
        self.names = list(dict.fromkeys(self._zip.namelist()))

    def read(self, name: str) -> bytes:
        return b"".join(self.chunks(name))

    def chunks(self, name: str) -> Iterator[bytes]:
        member = self._zip.getinfo(name)
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, _ZSTANDARD):
            raise _damaged()
        try:
            if member.compress_type == _ZSTANDARD:
                yield from self._zstandard_chunks(member)
            else:
                with self._zip.open(member) as file:
                    yield from iter(lambda: file.read(_CHUNK), b"")
        except _DAMAGE as error:
            raise _damaged() from error

    def _zstandard_chunks(self, member: zipfile.ZipInfo) -> Iterator[bytes]:
        import zstandard

        # The member's bytes follow a 30-byte header that ends with the lengths of two more fields.
        start = (
            member.header_offset + 30 + sum(struct.unpack_from("<HH", self.data, member.header_offset + 26))
        )
        packed = self.data[start : start + member.compress_size]
        size = 0
        checksum = 0
        try:
            with zstandard.ZstdDecompressor().stream_reader(packed, read_across_frames=True) as file:
                while size <= member.file_size and (chunk := file.read(min(_CHUNK, member.file_size + 1))):
                    size = size + len(chunk)
                    checksum = zlib.crc32(chunk, checksum)
                    yield chunk
        except zstandard.ZstdError as error:
            raise zipfile.BadZipFile from error
        if (size, checksum) != (member.file_size, member.CRC):
            raise zipfile.BadZipFile
