"""Other people's corpora: where each one lives, and how it reaches this computer."""

import hashlib
import os
import shutil
import warnings
from dataclasses import dataclass
from pathlib import Path

from .._checks import choice


class CorpusUnavailable(OSError):
    """A corpus is not on this computer and cannot be downloaded."""


@dataclass(frozen=True)
class Source:
    """A file in its authors' repository, at a fixed commit."""

    url: str
    sha256: str

    @property
    def filename(self) -> str:
        return self.url.rsplit("/", 1)[1]


_RETRIES = 3  # pooch waits 1, 2 and 3 s before them
_TIMEOUT = (10, 60)  # seconds to connect, and seconds of silence after that

_GITHUB = "https://raw.githubusercontent.com"
_MMO = f"{_GITHUB}/MontrealCorpusTools/MMO_vowel_overlap/9108fe23f62fac5cff44ec398e02f5f665b6cce5"
_DIALECTS = f"{_MMO}/Interspeech2024/data/dialects"

CORPORA = {
    "raleigh": Source(
        f"{_MMO}/data/Raleigh_subset.csv",
        "068c31972b8146e3bd3b7e8207aa0215d413900fe6f68d273b6040455b914710",
    ),
    "allen_miller": Source(
        f"{_GITHUB}/kleinschmidt/votcorpora/4c15d2c5f01609cbab46ff2ec55618e2f7883edf"
        "/data-raw/allen_miller_JASA_1999_data.csv",
        "764a3b1bb3e65881b2c1f20c27d5a4d7dfceccd93328a0c8a54c16a7afaab8eb",
    ),
    "clayards": Source(
        f"{_GITHUB}/hlplab/MechanismsOfAdaptiveSpeechPerception"
        "/b2b403c965d7885c97ea555702ecf5155f0b872c"
        "/data/Clayards-Tanenhaus-Aslin-Jacobs-2008/cognition_trialbytrial_resp.txt",
        "7688804cb7e694e905f6feb9b302e4e2a6410fc5db314dbded1bf7c11d8db8a3",
    ),
    "helms": Source(
        f"{_GITHUB}/anniehelms/diss/ff9b97284909c66eaa7bdb910475e45af0b67ea5"
        "/perception/data/eng_r.csv",
        "060aa0b160af898e61c37c4f8846a81d1d8e922dbbad54d5b8f4704808380d40",
    ),
    "kleinschmidt_jaeger": Source(
        f"{_GITHUB}/kleinschmidt/phonetic-sup-unsup/5c51177e61d7be67942a0657d6ce22b60956aab4"
        "/data/supunsup_clean.rda",
        "209ee5c6070a73477fa0319cce6b3c66343fcfa6f805475cb928c4823b923733",
    ),
    "us_south": Source(
        f"{_DIALECTS}/US-South_data.rds",
        "324b82cf08d8a49b578f12a23fcca6802772b58f2cb1d58f49cb24c07ad193a9",
    ),
    "north_america": Source(
        f"{_DIALECTS}/North-America_data.rds",
        "3fc0fbd7982944fc53d146ba22e3fb18cacbb71e0078320a26c49fae51bff44b",
    ),
    "england_south": Source(
        f"{_DIALECTS}/England-South_data.rds",
        "f16267fa28b725dfe1f86097a114f3b12e5d10823c76dae046df34af144aa344",
    ),
    "scotland": Source(
        f"{_DIALECTS}/Scotland_data.rds",
        "2e331ff7184371b742a618e0b9b65b071a49a59fcb0c30afe72ab4bbc54fadeb",
    ),
    "onze": Source(
        f"{_GITHUB}/nzilbb/nzilbb_vowels/25251f3bd42668e3fd3ad6295e18388c6fe5b252"
        "/data/onze_vowels_full.rda",
        "3cbd344cce73b16f691fd6b3e5582898032caef870a5291cb339d849c1a69841",
    ),
}


def locate(key: str) -> Path:
    """Find a corpus's file, downloading it if need be.

    The folder named by ``CUELEARN_DATA`` is tried first, then the user's cache (or the folder
    named by ``CUELEARN_CACHE``), where downloads go. A file counts only if its SHA-256 is right.
    A download that fails, stalls for a minute or arrives damaged is tried again, three times at
    most. ``CUELEARN_OFFLINE=1`` forbids downloads.

    Parameters
    ----------
    key : str
        A key of ``CORPORA``, such as ``"raleigh"``.

    Returns
    -------
    pathlib.Path

    Raises
    ------
    CorpusUnavailable
        With the address to download from and the folder to put the file in.
    """
    with warnings.catch_warnings(action="ignore"):  # in a notebook, tqdm would ask for widgets
        import pooch

    choice("The corpus", key, CORPORA)
    source, own = CORPORA[key], os.environ.get("CUELEARN_DATA")
    cache = Path(os.environ.get("CUELEARN_CACHE") or pooch.os_cache("cuelearn")).expanduser()
    folders = [Path(own).expanduser(), cache] if own else [cache]
    copies = [path for folder in folders if (path := folder / source.filename).is_file()]
    for path in copies:
        if hashlib.sha256(path.read_bytes()).hexdigest() == source.sha256:
            return path

    found = f"{copies[0]} is damaged or has been edited" if copies else "it is not on this computer"
    problem = f"The corpus {key!r} cannot be loaded: {found}"
    remedy = f"Download {source.url} and put it in {folders[0]}"
    if os.environ.get("CUELEARN_OFFLINE", "") not in ("", "0"):
        raise CorpusUnavailable(f"{problem}, and CUELEARN_OFFLINE forbids downloads. {remedy}")
    pooch.get_logger().setLevel("WARNING")  # its notices would end up in a notebook's outputs
    name = source.filename
    store = pooch.Pooch(cache, "", {name: source.sha256}, {name: source.url}, _RETRIES)
    try:  # pooch moves a download into the cache only once its hash is right
        store.fetch(name, downloader=pooch.HTTPDownloader(timeout=_TIMEOUT))
    except (OSError, ValueError) as error:
        cause = "was cut short or corrupt" if type(error) is ValueError else "failed"
        raise CorpusUnavailable(f"{problem}, and the download {cause}. {remedy}") from error
    return cache / name


def download_all(folder: str | os.PathLike[str]) -> Path:
    """Gather every corpus (about 9 MB) in one folder, for a room with no network.

    Copy the folder to each computer, and set ``CUELEARN_DATA`` to it there.

    Parameters
    ----------
    folder : path
        Created if it does not exist.

    Returns
    -------
    pathlib.Path
        The folder's full path.
    """
    target = Path(folder).expanduser().resolve()
    target.mkdir(parents=True, exist_ok=True)
    for key in CORPORA:
        path = locate(key)
        if path.parent.resolve() != target:
            shutil.copyfile(path, target / path.name)
    return target
