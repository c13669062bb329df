"""Saves generated files into a user's folder, without losing what is there."""

from collections.abc import Mapping
from pathlib import Path


class CannotSave(Exception):
    """Its arguments are pairs of a path and what is wrong there."""

    def __str__(self) -> str:
        return "\n".join(f"{path}: {fault}" for path, fault in self.args)


def save_files(folder: Path, texts: Mapping[str, str], *, overwrite: bool = False) -> list[Path]:
    """Write each text under its name, and return the paths. Raises `CannotSave`.

    If any file is there with other content, nothing is written, unless `overwrite` is on.
    """
    for name in texts:
        if name != Path(name).name or name.startswith(".") or not name.isprintable() or not name:
            raise CannotSave((str(folder), f"{name!a} is not a plain file name"))
    files = {folder / name: text.encode() for name, text in texts.items()}
    try:
        changed = [path for path, data in files.items() if not _holds(path, data)]
        in_the_way = [path for path in changed if path.exists() or path.is_symlink()]
        if in_the_way and not overwrite:
            message = "is there already with other content; choose another folder, or overwrite it"
            raise CannotSave(*((str(path), message) for path in in_the_way))
        folder.mkdir(parents=True, exist_ok=True)
        # Removed first, so that a link is replaced, and not the file that it points to.
        for path in in_the_way:
            path.unlink()
        for path in changed:
            with path.open("xb") as stream:
                stream.write(files[path])
    except OSError as error:
        place = str(error.filename or folder)
        raise CannotSave((place, f"cannot be written: {error.strerror}")) from None
    return list(files)


def _holds(path: Path, data: bytes) -> bool:
    return path.is_file() and path.stat().st_size == len(data) and path.read_bytes() == data
