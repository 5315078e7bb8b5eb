"""A rosbag2's files: written so that a kill loses little, and opened in any state they are in."""

import os
import re
import shutil
import sqlite3
import struct
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Final

from rosbags.rosbag2 import Reader, StoragePlugin, Writer
from rosbags.rosbag2.storage_mcap import McapReader, McapWriter
from rosbags.rosbag2.storage_sqlite3 import Sqlite3Reader, Sqlite3Writer

from mhc_core.errors import MhcError
from mhc_core.files import require_file, require_writable

_VERSION: Final = 8
_METADATA = "metadata.yaml"
_MCAP_MAGIC, _SQLITE_MAGIC = b"\x89MCAP0\r\n", b"SQLite f"
_RECORD_HEAD = struct.Struct("<xQ")  # an opcode, and the length of what follows


def require_new(folder: Path, storage: str) -> None:
    """A bag never replaces anything: a recording cannot be made again."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise MhcError(f"{folder} exists already; a bag needs a new folder")
    if storage == "sqlite3" and re.search("[?#%]", str(folder)):  # rosbags reads it as a URI
        raise MhcError(f"{folder}: the path of a sqlite3 bag cannot have ?, # or % in it")
    require_writable(folder)


@contextmanager
def writing(folder: Path, storage: str) -> Iterator[Writer]:
    require_new(folder, storage)
    if folder.exists():
        folder.rmdir()
    with Writer(folder, version=_VERSION, storage_plugin=StoragePlugin[storage.upper()]) as writer:
        yield writer


def flush(writer: Writer) -> None:
    """What has been written so far will outlast this process."""
    match writer.storage:
        case McapWriter() as mcap if mcap.chunk.msgs:
            mcap.close_chunk()
            mcap.bio.flush()
        case Sqlite3Writer() as database:
            database.conn.commit()


class _CutMcap(McapReader):
    """Its writer never finished, so it has no index. It is read up to the last whole record."""

    def open(self) -> None:
        file = self.bio = self.path.open("rb")
        size = file.seek(0, os.SEEK_END)
        self.data_start = self.data_end = len(_MCAP_MAGIC)
        while (end := file.seek(self.data_end) + _RECORD_HEAD.size) <= size:
            end += _RECORD_HEAD.unpack(file.read(_RECORD_HEAD.size))[0]
            if end > size:
                break
            self.data_end = end
        self.meta_scan()

    messages = McapReader.messages_scan


def _recovered(database: Path, cleanup: ExitStack) -> Path:
    """SQLite finishes an interrupted write by itself, but only in a file that it may change."""
    sides = (database.with_name(database.name + ending) for ending in ("-journal", "-wal"))
    if not (journals := [side for side in sides if side.exists()]):
        return database
    folder = Path(cleanup.enter_context(TemporaryDirectory()))
    for file in (database, *journals):
        shutil.copyfile(file, folder / file.name)
    with closing(sqlite3.connect(folder / database.name)) as connection:
        connection.execute("PRAGMA journal_mode = DELETE")
    return folder / database.name


def _reader_of(file: Path, cleanup: ExitStack) -> Any:
    require_file(file)
    with file.open("rb") as content:
        start = content.read(len(_MCAP_MAGIC))
        content.seek(-len(start), os.SEEK_END)
        end = content.read()
    if start == _MCAP_MAGIC:
        return McapReader(file) if end == _MCAP_MAGIC else _CutMcap(file)
    if start == _SQLITE_MAGIC:
        return Sqlite3Reader(_recovered(file, cleanup))
    raise MhcError(f"{file}: not a rosbag2; valid: its folder, or an .mcap or .db3 file")


def _data_files(folder: Path) -> list[Path]:
    files = [file for file in folder.glob("[!.]*") if file.suffix.lower() in (".mcap", ".db3")]
    if not files:
        raise MhcError(f"{folder}: not a rosbag2: it holds no .mcap or .db3 file")
    return sorted(files, key=lambda file: (len(file.name), file.name))  # run_9 before run_10


@contextmanager
def opened(bag: Path) -> Iterator[list[Any]]:
    """Open rosbags readers, in order, for a folder with or without its metadata, or a bare file."""
    bag = bag.parent if bag.name == _METADATA else bag
    with ExitStack() as cleanup:
        if (bag / _METADATA).is_file():
            readers: list[Any] = [Reader(bag)]
        else:
            files = _data_files(bag) if bag.is_dir() else [bag]
            # A recorder that was killed may have just begun another file.
            files = [file for file in files if file == files[0] or file.stat().st_size]
            readers = [_reader_of(file, cleanup) for file in files]
        for reader in readers:
            reader.open()
            cleanup.callback(reader.close)
        yield readers
