"""The supplier's files at URLs. fsspec takes its credentials from this process's environment."""

import glob
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

from firstk._errors import InputError
from firstk._supplier import Answer, need

_PIECE_BYTES = 8 << 20
_SECONDS_TO_TRUST_A_LISTING = 30

# What the latest listing said of each file, and when. It saves a request for each.
_listed: dict[str, tuple[float, dict[str, Any]]] = {}


def _is_web(url: str) -> bool:
    return url.startswith(("http://", "https://"))


@contextmanager
def _located(url: str) -> Iterator[tuple[Any, str]]:
    """The file system and the path. A failure inside gets a remedy."""
    try:
        system, path = need("fsspec", "s3").core.url_to_fs(url)
        system.invalidate_cache()
        yield system, path
    except InputError:
        raise
    except ImportError as error:
        raise InputError(f"{error}; for s3:// and https://, pip install 'firstk[s3]'") from error
    except FileNotFoundError as error:
        raise InputError("there is no such file, or its server cannot be reached") from error
    except Exception as error:
        remedy = "check the URL, and the credentials and the network of this machine"
        if _is_web(url) and isinstance(error, ValueError):
            remedy = (
                "if its server serves no ranges, download it, or have the master read it as text"
            )
        raise InputError(f"{type(error).__name__}: {str(error).rstrip('.')}; {remedy}") from error


@contextmanager
def opened(url: str, *, as_stream: bool = False) -> Iterator[BinaryIO]:
    """It fetches only what is read. A web server need not serve ranges for a stream."""
    options = {"block_size": 0} if as_stream and _is_web(url) else {"cache_type": "none"}
    with _located(url) as (system, path), system.open(path, "rb", **options) as file:
        yield file


def _matches(system: Any, pattern: str) -> dict[str, Any]:
    """A folder such as year=2020 stands for its parts."""
    found = dict(system.glob(pattern, detail=True))
    for folder, facts in list(found.items()):
        if facts["type"] == "directory" and "=" in folder.rstrip("/").rpartition("/")[2]:
            for name, below in system.find(folder, detail=True).items():
                if not re.search(r"/[._]|_\$folder\$$", name.removeprefix(folder.rstrip("/"))):
                    found[name] = below
    return found


def list_files(url: str) -> Answer:
    _listed.clear()
    if _is_web(url):
        yield "files", url
        return
    with _located(url) as (system, path):
        path = path.rstrip("/")
        is_folder = system.isdir(path)
        if is_folder:
            found = system.find(path, detail=True)
        elif system.exists(path):
            found = {path: system.info(path)}
        else:
            found = _matches(system, path) if glob.has_magic(path) else {}
    # What the file system's paths leave out of the URL, such as its scheme and a host.
    if not url.rstrip("/").endswith(path):
        raise InputError(f"its path is {path}; write that in the URL")
    start = url.rstrip("/").removesuffix(path)
    for name, facts in found.items():
        if facts["type"] != "directory" and not name.endswith("/"):
            _listed[start + name] = time.monotonic(), facts
    yield "folder" if is_folder else "files", *_listed


def describe(url: str) -> Answer:
    when, facts = _listed.pop(url, (None, {}))
    if when is None or time.monotonic() > when + _SECONDS_TO_TRUST_A_LISTING:
        with _located(url) as (system, path):
            facts = system.info(path)
    if facts.get("size") is None:
        raise InputError("its server does not tell its size; have the master read it")
    # The servers behind one web address may each have their own tags.
    version = "" if _is_web(url) else facts.get("ETag") or facts.get("etag") or ""
    yield int(facts["size"]), str(version).strip('"')


def read(url: str, begin: str, end: str) -> Answer:
    left = int(end) - int(begin)
    with opened(url, as_stream=int(begin) == 0) as file:
        if int(begin) > 0:
            file.seek(int(begin))
        while left > 0 and (piece := file.read(min(left, _PIECE_BYTES))):
            left -= len(piece)
            yield (piece,)
