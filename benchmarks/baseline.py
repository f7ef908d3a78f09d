"""`tcmqa run` beside that of an earlier commit, turn by turn on equal projects of the paper's size."""

import argparse
import shutil
import sys
import sysconfig
import tempfile
from pathlib import Path

import synthetic
from harness import TCMQA, timed
from scale import small_changes

REPOSITORY = Path(__file__).resolve().parents[1]


def install(commit: str, folder: Path) -> Path:
    """The command of that commit. It shares our libraries, so that only tcmqa differs."""
    archive, venv = folder / "source.tar", folder / "venv"
    timed("git", "-C", REPOSITORY, "archive", "--prefix=source/", "--output", archive, commit)
    timed(sys.executable, "-m", "venv", venv)
    packages = Path(sysconfig.get_path("purelib", vars={"base": venv}))
    (packages / "shared.pth").write_text(sysconfig.get_path("purelib") + "\n")
    timed(venv / "bin" / "pip", "install", "--quiet", archive)
    return venv / "bin" / "tcmqa"


def compare(name: str, sides: dict[Path, Path]) -> None:
    then, now = (timed(command, "run", "--project", root)[0] for root, command in sides.items())
    print(f"{name:<12} {then:7.1f} s then {now:7.1f} s now   {then / now:.2f} times as fast", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--commit", default="1f9e307")
    parser.add_argument("--items", type=int, default=synthetic.PAPER_ITEMS)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        then, now = Path(folder, "then"), Path(folder, "now")
        sides = {then: install(given.commit, Path(folder)), now: Path(TCMQA)}
        items = synthetic.make_project(then, given.items)
        shutil.copytree(then, now)
        compare("first run", sides)
        changes = [small_changes(root, items) for root in sides]
        for name in changes[0]:
            for side in changes:
                side[name]()
            compare(name, sides)


if __name__ == "__main__":
    main()
