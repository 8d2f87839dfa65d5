"""Find a weights file by name, path or URL."""

import os
import re
from pathlib import Path
from urllib.parse import urldefrag

import pooch

from .._files import PathLike

_BUNDLED = Path(__file__).parent / "weights"
_SHA256 = {
    "default": "a72a9e5e0447c63426765b2072f5a1b7d14a2f50d01b7124ff125cbda966a875",
    "squeezenet": "36819232d12603ab2276046b906a50ec776301f5f0ee14eebd6e786d9d34c223",
}
_CACHE_VARIABLE = "COLORCONSTANCY_CACHE"
_URL_VARIABLE = "COLORCONSTANCY_WEIGHTS_URL"


def available_weights() -> list[str]:
    """Return the names that ``weights=`` takes."""
    return list(_SHA256)


def is_remote_or_named(weights: object) -> bool:
    """Test for weights that a hash pins, and that therefore never change."""
    return isinstance(weights, str) and (weights in _SHA256 or bool(re.match("https?://", weights)))


def locate(weights: PathLike) -> Path:
    """Return the local file for a name, a path, or a URL that ends in ``#sha256=HASH``."""
    if isinstance(weights, str) and weights in _SHA256:
        name, digest = f"{weights}.safetensors", _SHA256[weights]
        if _matches(_BUNDLED / name, digest):
            return _BUNDLED / name
        base = os.environ.get(_URL_VARIABLE)
        return _fetch(name, digest, base and f"{base.rstrip('/')}/{name}")
    if isinstance(weights, str) and is_remote_or_named(weights):
        url, fragment = urldefrag(weights)
        if not re.fullmatch("sha256=[0-9a-fA-F]{64}", fragment):
            raise ValueError(f"The weights URL {url} needs its hash: add #sha256=HASH to it.")
        return _fetch(url.partition("?")[0], fragment.removeprefix("sha256=").lower(), url)
    path = Path(weights).expanduser()
    if not path.is_file():
        raise FileNotFoundError(
            f"There is no weights file {path}. Pass a file, a URL with its hash, or one of these "
            f"names: {', '.join(_SHA256)}."
        )
    return path


def _matches(path: Path, digest: str) -> bool:
    return path.is_file() and bool(pooch.file_hash(str(path)) == digest)


def _fetch(label: str, digest: str, url: str | None) -> Path:
    # Files are named by their hash, so releases that share a cache never displace each other's.
    cache = Path(os.environ.get(_CACHE_VARIABLE) or pooch.os_cache("colorconstancy")).expanduser()
    name = f"{digest}.weights"
    if _matches(cache / name, digest):
        return cache / name
    if not url:
        raise FileNotFoundError(
            f"{_BUNDLED / label} is missing or damaged, and {cache} has no copy. Reinstall "
            f"colorconstancy, or set {_URL_VARIABLE} to a folder on a server that holds the file."
        )
    try:
        # pooch renames a checked download into place, so racing processes cannot corrupt it.
        registry = pooch.Pooch(cache, "", registry={name: digest}, urls={name: url})
        return Path(registry.fetch(name))
    except ValueError as error:
        raise ValueError(
            f"{label} was downloaded, but is not the file expected: {error}"
        ) from error
    except OSError as error:
        raise OSError(
            f"Could not download {label} to {cache}: {error}. Check the connection, and that the "
            f"folder is writable; {_CACHE_VARIABLE} chooses another."
        ) from error
