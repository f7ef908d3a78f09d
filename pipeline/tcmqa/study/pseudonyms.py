"""Stand-ins for practitioners' names."""

import hmac
import re
import secrets
from pathlib import Path

from tcmqa.core.project import Folders
from tcmqa.core.storage.files import locked, read_json, write_json
from tcmqa.core.text.normal_forms import narrow

_PSEUDONYM = re.compile(r"p-[0-9a-f]{12}")


def secret_path(folders: Folders) -> Path:
    return folders.studies / "pseudonym-secret.json"


def pseudonym(folders: Folders, name: str) -> str:
    """The same for the same name, in the app and in files. A pseudonym stays as it is."""
    if _PSEUDONYM.fullmatch(name):
        return name
    plain = " ".join(narrow(name).casefold().split())
    return f"p-{hmac.new(_secret(folders), plain.encode(), 'sha256').hexdigest()[:12]}"


def _secret(folders: Folders) -> bytes:
    """Without it, a name could be confirmed by hashing it."""
    path = secret_path(folders)
    with locked(folders.lock("pseudonyms")):
        if not (stored := read_json(path)):
            write_json(path, stored := {"secret": secrets.token_hex(32)})
            path.chmod(0o600)
    return bytes.fromhex(stored["secret"])
