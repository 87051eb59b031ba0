"""Reading text, for structures, ligands and tables alike."""

import gzip
import zlib
from pathlib import Path

from pbpinn.errors import InputError

_GZIP_MAGIC = b"\x1f\x8b"


def read_text(path: str | Path) -> str:
    """The text of a UTF-8 file, gzipped or not, with every line ending in a plain newline."""
    try:
        data = Path(path).read_bytes()
    except FileNotFoundError:
        raise InputError(f"{path}: file not found") from None
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}") from None
    return decode(data, str(path))


def decode(data: bytes, source: str) -> str:
    """What `read_text` makes of a file's bytes."""
    if data.startswith(_GZIP_MAGIC):
        try:
            data = gzip.decompress(data)
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise InputError(f"{source} is a damaged gzip file ({error}); download or copy it again") from None
    text = data.decode("utf-8-sig", errors="replace")
    if "\0" in text:
        raise InputError(f"{source} is a binary or UTF-16 file; save it as plain UTF-8 text")
    if not text.strip():
        raise InputError(f"{source} is empty")
    return text.replace("\r\n", "\n").replace("\r", "\n")
