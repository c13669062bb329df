"""From paths and bytes to documents."""

import os
import re
from pathlib import Path
from typing import IO

from stepwell.documents.json_text import NotJson, read_json
from stepwell.documents.model import Document, DocumentError, Fault

SUFFIXES = (".yaml", ".yml", ".json")
MAX_FILE_MIB = 10

_OPENS_AS_JSON = re.compile(r'\s*+(?:/[/*]|[\[{][\s\[{]*+["“])')


def find_files(path: Path) -> list[Path]:
    """The file itself, or the YAML and JSON files in a folder and its own folders, sorted."""
    if not path.is_dir():
        return [path]

    def refuse(error: OSError) -> None:
        raise _unreadable(error.filename, error)

    found = []
    for folder, subfolders, names in os.walk(path, onerror=refuse):
        subfolders[:] = [name for name in subfolders if is_own_folder(Path(folder, name))]
        found += [
            Path(folder, name)
            for name in names
            if name.lower().endswith(SUFFIXES) and not name.startswith(".")
        ]
    return sorted(found)


def is_own_folder(folder: Path) -> bool:
    """Whether it is neither hidden nor a place where a package manager installs."""
    if folder.name.startswith(".") or folder.name in ("node_modules", "site-packages"):
        return False
    return not any(os.path.lexists(folder / mark) for mark in ("pyvenv.cfg", "conda-meta"))


def read_file(path: Path) -> list[Document]:
    """The file's documents, empty ones left out. Raises `DocumentError`."""
    return read_documents(read_file_text(path), source=str(path))


def read_documents(text: str, *, source: str) -> list[Document]:
    """The documents in a file's text, empty ones left out. Raises `DocumentError`."""
    if not text.strip():
        return []
    # JSON is YAML too, but the YAML parser is far slower and trips over tabs and long keys.
    try:
        return [read_json(text, source=source)]
    except NotJson:
        if _is_meant_as_json(text, source):
            raise
    from stepwell.documents.yaml_text import parse_yaml  # Slow to import.

    return parse_yaml(text, source)


def _is_meant_as_json(text: str, source: str) -> bool:
    """YAML would find a meaning in most slips of JSON: in `NaN`, say, or in a comment."""
    if source.lower().endswith(SUFFIXES):
        return source.lower().endswith(".json")
    return bool(_OPENS_AS_JSON.match(text)) and "\n---" not in text


def read_file_text(path: Path) -> str:
    try:
        with path.open("rb") as stream:
            return read_text(stream, str(path))
    except OSError as error:
        raise _unreadable(str(path), error) from None


def read_text(stream: IO[bytes], source: str) -> str:
    data = stream.read(MAX_FILE_MIB * 2**20 + 1)
    if len(data) > MAX_FILE_MIB * 2**20:
        raise DocumentError(Fault(source, None, f"is larger than the limit of {MAX_FILE_MIB} MiB"))
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        message = "is not UTF-8 text; save the file as UTF-8"
        raise DocumentError(Fault(source, line, message)) from None


def _unreadable(source: str, error: OSError) -> DocumentError:
    return DocumentError(Fault(source, None, f"cannot be read: {error.strerror}"))
