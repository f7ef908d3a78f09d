"""A Word file gives what a person sees in Word."""

import shutil
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import docx
import pytest
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from tcmqa.core import limits
from tcmqa.core.project import Project
from tcmqa.errors import InputError, TcmqaError
from tcmqa.readers.pages.document_lines import pages, read_file

NAMESPACES = nsdecls("w", "m", "a", "wp", "r") + (
    ' xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006" xmlns:v="urn:schemas-microsoft-com:vml"'
)
STYLES = (
    '<w:style w:type="character" w:styleId="Up"><w:name w:val="Up"/>'
    '<w:rPr><w:vertAlign w:val="superscript"/></w:rPr></w:style>'
    '<w:style w:type="character" w:styleId="Power"><w:name w:val="Power"/><w:basedOn w:val="Up"/></w:style>'
    '<w:style w:type="paragraph" w:styleId="Secret"><w:name w:val="Secret"/>'
    '<w:basedOn w:val="Secret"/><w:rPr><w:vanish/></w:rPr></w:style>'
)
DELETED_END = "<w:pPr><w:rPr><w:del/></w:rPr></w:pPr>"


def r(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def p(*parts):
    return "<w:p>" + "".join(part if part.startswith("<") else r(part) for part in parts) + "</w:p>"


def m(tag, **parts):
    inner = "".join(f"<m:{name}><m:r><m:t>{text}</m:t></m:r></m:{name}>" for name, text in parts.items())
    return f"<m:oMath><m:{tag}>{inner}</m:{tag}></m:oMath>"


def field(code, result=None):
    def mark(kind):
        return f'<w:r><w:fldChar w:fldCharType="{kind}"/></w:r>'

    code = code if code.startswith("<") else f"<w:r><w:instrText>{code}</w:instrText></w:r>"
    return mark("begin") + code + (mark("separate") + r(result) if result else "") + mark("end")


def box(*paragraphs):
    content = f"<w:txbxContent>{''.join(paragraphs)}</w:txbxContent>"
    return (
        f"<w:r><mc:AlternateContent><mc:Choice><w:drawing>{content}</w:drawing></mc:Choice>"
        f"<mc:Fallback><w:pict>{content}</w:pict></mc:Fallback></mc:AlternateContent></w:r>"
    )


def picture(size):
    return f'<w:r><w:drawing><wp:inline><wp:extent cx="{size}" cy="{size}"/><a:blip/></wp:inline></w:drawing></w:r>'


def table(*rows):
    def cell(text):
        merges = {"^": "<w:vMerge/>"}
        return f"<w:tc><w:tcPr>{merges.get(text, '')}</w:tcPr>{text if text[:1] == '<' else p(text.strip('^'))}</w:tc>"

    return "<w:tbl>" + "".join(f"<w:tr>{''.join(map(cell, row))}</w:tr>" for row in rows) + "</w:tbl>"


def document_of(body):
    document = docx.Document()
    document.styles.element.extend(parse_xml(f"<w:styles {NAMESPACES}>{STYLES}</w:styles>"))
    document.element.body[:0] = list(parse_xml(f"<w:body {NAMESPACES}>{body}</w:body>"))
    return document


def lines_in(path):
    *_, read = read_file(path)
    return [line for line in read.lines if not line.furniture]


def lines_of(tmp_path, body):
    document_of(body).save(tmp_path / "a.docx")
    return lines_in(tmp_path / "a.docx")


UP, DOWN = '<w:vertAlign w:val="superscript"/>', '<w:vertAlign w:val="subscript"/>'
PARAGRAPHS = [
    (p("4×10", r("1", UP), r("2", UP), "/L，PaO", r("2", DOWN)), "4×10¹²/L，PaO₂"),
    (p("10", r("9", '<w:rStyle w:val="Power"/>')), "10⁹"),
    (p("10", r("9", '<w:position w:val="8"/>')), "10⁹"),
    (p("下列", r("不", '<w:strike w:val="0"/>'), r("都", "<w:dstrike/>"), r("全", "<w:strike/>"), "是"), "下列不是"),
    (p("问", r("选B", "<w:vanish/>"), r("来源", '<w:color w:val="FFFFFF"/>'), r("网", '<w:sz w:val="2"/>')), "问"),
    (p("问", r("白字", '<w:color w:val="FFFFFF"/><w:shd w:fill="000080"/>')), "问白字"),
    (p('<w:pPr><w:pStyle w:val="Secret"/></w:pPr>', "藏", r("露", '<w:vanish w:val="false"/>')) + p("出"), "露出"),
    (p("用", f"<w:del><w:hyperlink>{r('6')}</w:hyperlink></w:del><w:ins>{r('9')}</w:ins>", "克"), "用9克"),
    (p(DELETED_END, "前半") + p("后半"), "前半后半"),
    (p("取1", m("f", num="1", den="2"), "和", m("f", num="a+b", den="2")), "取1 1/2和(a+b)/2"),
    (p(m("sSup", e="χ", sup="2"), m("rad", e="n"), m("sSub", e="T", sub="3")), "χ²√nT₃"),
    (p("求", m("m", mr="1")), "求\ufffd"),
    (p('<w:r><w:sym w:font="Symbol" w:char="F0B3"/></w:r>', r("5m", '<w:rFonts w:ascii="Symbol"/>'), "g"), "≥5μg"),
    (p("见", '<w:r><w:sym w:font="Wingdings" w:char="F04A"/></w:r>'), "见\ufffd"),
    (p(field("SEQ q", "7"), ".", field("XE 索引"), field(field("REF a", "内"), "外")), "7.外"),
    (p(field(r"eq \f(1,3)"), field(r"eq \o\ac(○,2)"), field(r"eq \a(1,2)")), "1/3②\ufffd"),
    (p(f"<w:r><w:ruby><w:rt>{r('shù')}</w:rt><w:rubyBase>{r('腧')}</w:rubyBase></w:ruby></w:r>", "穴"), "腧穴"),
    (p("舌", picture(900_000), picture(12_700), "<w:r><w:object><v:imagedata/></w:object></w:r>"), "舌[图][图]"),
]


def test_paragraphs(tmp_path):
    lines = lines_of(tmp_path, "".join(body for body, _ in PARAGRAPHS))
    assert [line.text for line in lines] == [text for _, text in PARAGRAPHS]


def test_what_is_dropped_stays_on_record(tmp_path):
    document_of(p("问", r("选B", "<w:vanish/>"))).save(tmp_path / "a.docx")
    *_, read = read_file(tmp_path / "a.docx")
    assert [(line.text, line.furniture) for line in read.lines] == [("问", None), ("选B", "hidden or struck text")]


def test_marks_follow_the_characters(tmp_path):
    grey, red = '<w:color w:val="333333"/>', '<w:b/><w:color w:val="FF0000"/>'
    marked = p(r(" A\u200b", grey), r("心", red), r("肝", '<w:highlight w:val="yellow"/>'), r("脾", "<w:b/>"))
    assert [line.marks for line in lines_of(tmp_path, marked + p(r("平", grey)))] == [" chb", ""]


def test_text_boxes_are_read_once_and_a_short_one_is_in_doubt(tmp_path):
    lines = lines_of(tmp_path, p("甲", box(p("密封线"))) + p(box(p("1.问"), p("A.心"), p("B.肝"))) + p("乙"))
    assert [(line.number, line.text, bool(line.doubt)) for line in lines] == [
        (1, "甲", False),
        (1, "密封线", True),
        *((2, text, False) for text in ("1.问", "A.心", "B.肝")),
        (3, "乙", False),
    ]


def test_tables(tmp_path):
    headed = table(["案例", "题目"], ["某男", "证候"], ["^", "治法"])
    bare = table(["1.", "问"], ["^", "A.心"])
    columns = table([p("甲") + p("乙") + p("丙"), p("1.丁")])
    assert [
        (line.number, line.table, line.cells or line.text) for line in lines_of(tmp_path, headed + bare + columns)
    ] == [
        (1, 1, ["案例", "题目"]),
        (2, 1, ["某男", "证候"]),
        (3, 1, ["某男", "治法"]),
        (4, 2, ["1.", "问"]),
        (5, 2, ["", "A.心"]),
        *((number, None, text) for number, text in enumerate(["甲", "乙", "丙", "1.丁"], 6)),
    ]


def test_a_deleted_paragraph_takes_no_automatic_number(tmp_path):
    kept = '<w:pPr><w:pStyle w:val="ListNumber"/></w:pPr>'
    deleted = kept.replace("</w:pPr>", "<w:rPr><w:del/></w:rPr></w:pPr>")
    lines = lines_of(tmp_path, p(kept, "甲") + p(deleted, f"<w:del>{r('乙')}</w:del>") + p(kept, "丙"))
    assert [(line.number, line.text) for line in lines] == [(1, "1. 甲"), (3, "2. 丙")]


def test_other_kinds_of_file_under_words_names(tmp_path):
    page = "<html><body><p>1.问<p>A.心</body></html>".encode()
    document = document_of('<w:altChunk r:id="rId99"/>')
    document.part.rels.add_relationship("aFChunk", Part(PackURI("/word/a.htm"), "text/html", page), "rId99")
    document.save(tmp_path / "zipped.doc")
    (tmp_path / "page.doc").write_bytes(page)
    (tmp_path / "noise.doc").write_bytes(b"\1\2\3")
    for name in ("zipped.doc", "page.doc"):
        assert [line.text for line in lines_in(tmp_path / name)] == ["1.问", "A.心"]
    with pytest.raises(InputError, match="damaged or misnamed"):
        lines_in(tmp_path / "noise.doc")


def fake_libreoffice(folder, script):
    (folder / "soffice").write_text(f"#!/bin/sh\n{script}\n")
    (folder / "soffice").chmod(0o755)


def test_a_missing_libreoffice_is_named_and_not_remembered(root, tmp_path, monkeypatch):
    (root / "sources" / "a.rtf").write_text(r"{\rtf1 {\mmath x}}")
    document_of(p("问")).save(tmp_path / "made.docx")
    monkeypatch.setenv("PATH", str(tmp_path))
    [part] = pages(Project(root), try_again=True).parts.values()
    assert "install LibreOffice" in part.facts["failure"]
    fake_libreoffice(tmp_path, f'/bin/cp "{tmp_path}/made.docx" "$8/copy.docx"; /bin/cp "$9" "{tmp_path}/given"')
    [part] = pages(Project(root), try_again=True).parts.values()
    assert part.facts["pages"] == 1
    assert r"\u65533" in (tmp_path / "given").read_text()


def test_a_conversion_that_hangs_is_ended(tmp_path, monkeypatch):
    (tmp_path / "a.rtf").write_text(r"{\rtf1 x}")
    fake_libreoffice(tmp_path, "/bin/sleep 60")
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(limits, "CONVERSION_SECONDS", 0.1)
    with pytest.raises(TcmqaError, match="did not finish"):
        lines_in(tmp_path / "a.rtf")


@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")
def test_libreoffice_converts_and_fetches_no_link(tmp_path):
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def parse_request(self):
            asked.append(self.raw_requestline)
            return False

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        page = (
            f'<meta charset=utf-8><p>问10<sup>9</sup><img src="http://127.0.0.1:{server.server_port}/a.png" width=50>'
        )
        (tmp_path / "a.html").write_text(page, encoding="utf-8")
        profile = f"-env:UserInstallation={tmp_path.as_uri()}/profile"
        subprocess.run(["soffice", profile, "--convert-to", "doc:MS Word 97", "a.html"], cwd=tmp_path, check=True)
        if not (tmp_path / "a.doc").exists():
            pytest.skip("this LibreOffice has no Writer")
        assert asked  # so this file does tempt LibreOffice
        asked.clear()
        lines = lines_in(tmp_path / "a.doc")
        server.shutdown()
    assert ([line.text for line in lines], asked) == (["问10⁹[图]"], [])
