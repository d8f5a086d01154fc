"""The places that models are installed from."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import distribution
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

import msgspec

from udserve.errors import InputError
from udserve.store.manifest import MANIFEST

_HUB, _GIT = "hf:", "git+"


def package_origin() -> str:
    """The commit or the folder that pip installed udserve from (PEP 610)."""
    match msgspec.json.decode(distribution("udserve").read_text("direct_url.json") or "{}"):
        case {"url": url, "vcs_info": {"vcs": "git", "commit_id": commit}}:
            return f"{_GIT}{url}@{commit}"
        case {"url": url, "dir_info": _}:
            return str(Path.from_uri(url))
    raise InputError(
        "udserve was not installed from git or from a checkout, so say where its models are: "
        "--from, or UDSERVE_MODEL_SOURCE"
    )


@contextmanager
def fetched(name: str, source: str) -> Iterator[Path]:
    """The model's folder, in a source that is laid out like a checkout or a folder of models."""
    places = [name, f"models/{name}"]
    with TemporaryDirectory() as scratch:
        if source.startswith(_HUB):
            root = _from_hub(source.removeprefix(_HUB), places)
        elif source.startswith(_GIT):
            root = _from_git(source.removeprefix(_GIT), places, Path(scratch))
        else:
            root = Path(source)
        found = [root / place for place in places if (root / place / MANIFEST).is_file()]
        if not found:
            raise InputError(f"{source} has no {name}/{MANIFEST} or models/{name}/{MANIFEST}")
        yield found[0]


def _from_hub(repository: str, places: list[str]) -> Path:
    from huggingface_hub import snapshot_download

    try:
        return Path(snapshot_download(repository, allow_patterns=[f"{each}/*" for each in places]))
    except Exception as error:  # those of its HTTP client share no narrower base with its own
        raise InputError(f"cannot download {repository}: {error}") from None


def _from_git(address: str, places: list[str], folder: Path) -> Path:
    """Only that commit, and of it only those places, if the server can leave the rest out."""
    url, _, commit = (
        address.rpartition("@") if "@" in urlsplit(address).path else (address, "", "HEAD")
    )
    shown = "--progress" if sys.stderr.isatty() else "--quiet"
    steps = (
        ["init", "--quiet"],
        ["config", "core.autocrlf", "false"],  # or the checksums would not hold
        ["remote", "add", "--", "origin", url],
        ["sparse-checkout", "set", "--no-cone", *(f"/{place}/" for place in places)],
        ["fetch", shown, "--depth=1", "--filter=blob:none", "--", "origin", commit],
        ["checkout", shown, "--detach", "FETCH_HEAD"],
    )
    for step in steps:
        if subprocess.run(["git", "-C", folder, *step], check=False).returncode:
            raise InputError(f"git cannot fetch {commit} from {urlsplit(url).hostname or url}")
    return folder
