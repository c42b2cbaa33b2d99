"""Paths, and saving that either succeeds or changes nothing."""

import contextlib
import errno
import os
import reprlib
from collections.abc import Collection, Iterator
from pathlib import Path

PathLike = str | os.PathLike[str]


def checked_path(path: PathLike, extensions: Collection[str] | None = None) -> Path:
    """`path` as a Path. Its extension, in either case, must be one of `extensions` if those are given."""
    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"path must be a string or a Path, got {reprlib.repr(path)}")
    result = Path(path)
    if extensions is not None and result.suffix.lower() not in extensions:
        raise ValueError(f"path must end in one of {', '.join(extensions)}, got '{result}'")
    return result


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a scratch file with the same extension, which becomes `path` if the block succeeds.

    A symbolic link is followed, and a file that is replaced keeps its permissions.
    """
    import shutil

    target = Path(os.path.realpath(path))
    # Beside the target, because a rename is atomic only within one file system.
    scratch = target.parent / f".shadecast-{os.urandom(8).hex()}{path.suffix}"
    try:
        if target.exists() and not target.is_file():
            raise OSError(errno.EISDIR if target.is_dir() else errno.EINVAL, "Not a regular file")
        if target.exists() and not os.access(target, os.W_OK):  # a rename would override the protection
            raise OSError(errno.EACCES, os.strerror(errno.EACCES))
        scratch.touch(mode=0o600 if target.exists() else 0o666, exist_ok=False)
        try:
            yield scratch
            if target.exists():
                shutil.copymode(target, scratch)
            scratch.replace(target)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        if error.errno is None:
            raise OSError(f"cannot save '{path}': {str(error).replace(str(scratch), str(path))}") from error
        raise OSError(error.errno, error.strerror, str(path)) from error
