"""QR codes hold the links that were printed, and go nowhere else."""

import json
from pathlib import Path

import cv2
import pytest
from typer.testing import CliRunner

from study_support import make_study
from tcmqa.cli import app
from tcmqa.study.people import is_local


def study(root, *words):
    done = CliRunner().invoke(app, ["study", *words, "--project", str(root)], catch_exceptions=False)
    assert done.exit_code == 0
    return done


def scanned(picture):
    return cv2.QRCodeDetectorAruco().detectAndDecode(cv2.imread(str(picture)))[0]


def test_each_invitation_has_its_qr_code_and_a_card(root):
    make_study(root)
    done = study(root, "invite", "../<b>张三", "Bo", "--url", "https://study.example.org/tcm/", "--json")
    invited = json.loads(done.stdout)
    sheet = Path(invited[0]["sheet"])
    assert sheet.parent.stat().st_mode & 0o077 == 0
    cards = sheet.read_text(encoding="utf-8")
    assert all(words in cards for words in ("&lt;b&gt;张三", "扫码", "Scan this", "example.org/tcm/signin"))
    for person in invited:
        assert scanned(person["qr"]) == person["link"] == f"https://study.example.org/tcm/signin#{person['code']}"
        holders = [file for file in root.rglob("*") if file.is_file() and person["code"].encode() in file.read_bytes()]
        assert (holders, Path(person["qr"]).parent) == ([sheet], sheet.parent)
        assert person["code"] not in done.stderr
    assert "this computer only" not in done.stderr

    done = study(root, "reissue", "Bo")
    [picture] = set(root.rglob("*.png")) - {Path(person["qr"]) for person in invited}
    assert done.stdout.split() == ["Bo", scanned(picture)]
    assert "this computer only" in done.stderr


def test_links_are_shown_where_no_file_is_written(root):
    make_study(root)
    assert "signin#" in study(root, "invite", "Ann", "--no-qr").stdout
    (root / "studies" / "invitations").touch(exist_ok=False)
    done = study(root, "invite", "Bo")
    assert "signin#" in done.stdout
    assert "could not be written" in done.stderr


@pytest.mark.parametrize("host", ["localhost:8800", "LOCALHOST.", "127.0.1.1", "[::1]:80", "0.0.0.0"])
def test_an_address_that_no_phone_reaches(host):
    assert is_local(f"http://{host}")
