"""Where the shipped data lies, and how files are written so that no work is lost."""

import hashlib
import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from platformdirs import user_cache_path

from mhc_core.errors import MhcError

DATA = Path(__file__).parent / "data"
SHIPPED_POLICY = DATA / "policy.onnx"
SHIPPED_CLIPS = DATA / "clips"


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path that replaces `path` only if the block ends without an error."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{os.getpid()}.{path.name}")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def require_file(path: Path) -> None:
    if path.is_dir():
        raise MhcError(f"{path}: is a folder, and a file is needed")
    if not path.is_file():
        raise MhcError(f"{path}: no such file")
    if not path.stat().st_size:
        raise MhcError(f"{path}: the file is empty")


def require_writable(folder: Path) -> None:
    """Files can be made in `folder`, which need not exist yet. This leaves no trace."""
    try:
        nearest = next(path for path in (folder, *folder.parents) if os.path.lexists(path))
        if not nearest.is_dir():
            raise MhcError(f"{folder}: cannot be written to, as {nearest} is not a folder")
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        raise MhcError(f"{folder}: cannot be written to: {error.strerror}") from None


class Output:
    """A file that a command is going to write. Make it before the work, so that it refuses early.

    No command replaces one of its `inputs`. Unless told to `overwrite`, it replaces only what the
    same `verb` wrote from the same inputs, and that nobody has changed since. It knows such a file
    by a receipt in the user's cache, so a lost receipt errs on the safe side.
    """

    def __init__(
        self,
        path: Path,
        verb: str,
        inputs: Iterable[Path | str] = (),
        suffixes: Iterable[str] = (),
        overwrite: bool = False,
    ) -> None:
        self.path, self._verb, self._overwrite = path, verb, overwrite
        self._inputs = [os.path.realpath(source) for source in inputs]
        if (suffixes := list(suffixes)) and path.suffix.lower() not in suffixes:
            raise MhcError(f"{path}: the name must end in {' or '.join(suffixes)}")
        self._check()

    def _receipt(self, file: Path) -> Path:
        with file.open("rb") as content:
            digest = hashlib.file_digest(content, "sha256")
        digest.update(repr((self._verb, self._inputs)).encode())
        return user_cache_path("mhc") / "receipts" / digest.hexdigest()

    def _check(self) -> None:
        path = self.path
        try:
            require_writable(path.parent)
        except MhcError as error:
            raise MhcError(f"{path}: its folder {error}") from None
        if not path.exists():
            return
        if not path.is_file():
            raise MhcError(f"{path}: is {'a folder' if path.is_dir() else 'no ordinary file'}")
        if any(source.exists() and path.samefile(source) for source in map(Path, self._inputs)):
            raise MhcError(f"{path}: is an input of this command; name another file")
        if not os.access(path, os.W_OK):
            raise MhcError(f"{path}: is write-protected")
        if not self._overwrite and path.stat().st_size and not self._receipt(path).exists():
            raise MhcError(
                f"{path}: exists, and did not come from `mhc {self._verb}` on the same input; "
                "name another file, or add --overwrite"
            )

    @contextmanager
    def writing(self) -> Iterator[Path]:
        """As `atomic`. A link stays a link."""
        with atomic(self.path.resolve() if self.path.is_symlink() else self.path) as scratch:
            yield scratch
            self._check()  # something may have arrived during the work
            with suppress(OSError):  # a home that is read-only costs only the receipt
                receipt = self._receipt(scratch)
                receipt.parent.mkdir(parents=True, exist_ok=True)
                receipt.touch()
