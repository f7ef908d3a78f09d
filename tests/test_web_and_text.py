"""Web pages, Markdown and text give what a person sees."""

from email.message import EmailMessage

import pytest

from support import publish
from tcmqa.errors import InputError
from tcmqa.readers.pages.document_lines import read_file
from tcmqa.release.sheets import Sheets


def read(tmp_path, name, content):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    *_, pages = read_file(tmp_path / name)
    return [line for line in pages.lines if not line.furniture]


@pytest.mark.parametrize(
    ("html", "texts"),
    [
        ("<title>卷</title><div>1.问\n  <b>句</b><br>A.心<p>B.肝&nbsp;&lt;5</div>", ["1.问 句", "A.心", "B.肝 <5"]),
        ("10<sup>9</sup>/L，B<sub>12</sub><img src=a.png><img width=1 src=b>", ["10⁹/L，B₁₂[图]"]),
        ("问<script>document.write('答')</script><noscript>请开启</noscript><!-- 注 --><nav>首页</nav>", ["问"]),
        ("下<s>旧</s><span hidden>藏</span><div style='display: none'>藏<br></div>列<i class=d-none>藏</i>", ["下列"]),
        (
            "<style>#k{display:inline} .x{display:none} a:bad(){color:red}</style>"
            "<i class=x>藏</i><i id=k class=x>露</i>",
            ["露"],
        ),
        ("<style>@media print{p{display:none}}</style><p>问<span style='font-size:0'>网</span>", ["问"]),
        ("<ol start=7><li><p>问<ol type=A><li>心<li>肝</ol><li>再问</ol>", ["7. 问", "A. 心", "B. 肝", "8. 再问"]),
        ("<style>ul{list-style:upper-alpha inside}</style><ul><li>心<li hidden>脾<li>肝</ul>", ["A. 心", "B. 肝"]),
        ("<ol><li>A.心<li>B.肝</ol><ul><li>C.脾</ul>", ["A.心", "B.肝", "C.脾"]),
        ("<label><input type=radio checked>A.心</label><label>B.肝</label>", ["A.心 B.肝"]),
        ("<math><semantics><msup><mi>χ</mi><mn>2</mn></msup><annotation>x^2</annotation></semantics></math>", ["χ²"]),
        ("<table><tr><td>目录<td><table><tr><td>问<br>A.心</table><td>广告</table>", ["目录", "问", "A.心", "广告"]),
        (
            "<table><tr><th>案例<th colspan=2>题<tr><td rowspan=2>某<td>甲<td>乙<tr><td>丙<td>丁</table>",
            ["案例\t题\t", "某\t甲\t乙", "某\t丙\t丁"],
        ),
    ],
)
def test_web_pages(tmp_path, html, texts):
    assert [line.text for line in read(tmp_path, "a.html", html)] == texts


def test_marks_in_web_pages_and_markdown(tmp_path):
    html = "<style>.k{color:#c00}</style><p style='color:#333'>A<b>心</b><span class=k>肝</span><mark>脾</mark><p>平"
    assert [line.marks for line in read(tmp_path, "a.htm", html)] == [" bch", ""]
    assert [line.marks for line in read(tmp_path, "a.md", "- A**心**==肝==\n平")] == [" bh", ""]


def test_a_page_in_gbk_alone_and_in_an_archive(tmp_path):
    html = "<meta charset=gb2312><p>下列哪一味药的味道最甜<span class=k>答案</span>"
    archive = EmailMessage()
    archive.add_related(html, subtype="html", charset="gb18030", cte="quoted-printable")
    archive.add_related(".k{display:none}", subtype="css")
    assert read(tmp_path, "a.html", html.encode("gb18030"))[0].text == "下列哪一味药的味道最甜答案"
    for name in ("a.mhtml", "a.doc"):
        assert [line.text for line in read(tmp_path, name, archive.as_bytes())] == ["下列哪一味药的味道最甜"]


def test_deep_nesting_is_refused(tmp_path):
    with pytest.raises(InputError, match="nested"):
        read(tmp_path, "a.html", "<table><tr><td>" * 500)


@pytest.mark.parametrize(
    ("markdown", "text"),
    [
        ("> - [x] **答案：**B", "答案：B"),
        ("3. 10<sup>9</sup>，~~旧~~新，a<b且c>d，P&lt;0.05", "3. 10⁹，新，a<b且c>d，P<0.05"),
        ("用3~~5g或6~~9g，4*10*9，10**9", "用3~5g或6~9g，4*10*9，10**9"),
        ("肝主__，脾主__。\\*\\*`<b>`", "肝主__，脾主__。**<b>"),
        ("[单选题](2分)见[指南](https://a.example/b)![舌](a.png)", "[单选题](2分)见指南[图]"),
        pytest.param(f"舌![](data:image/png;base64,{'A' * 30_000})", "舌[图]", id="picture inside"),
        ("## A.心  B.肝", "## A.心  B.肝"),
    ],
)
def test_markdown_lines(tmp_path, markdown, text):
    assert [line.text for line in read(tmp_path, "a.md", markdown)] == [text]


def test_markdown_keeps_its_line_numbers_and_tables(tmp_path):
    markdown = (
        "---\ntitle: 卷\n---\n<!-- 答案\nB -->\n题号 | 答案\n--|--\n1 | A\\|B\n\n"
        "<table>\n<tr><td>2</td>\n<td></td></tr>\n</table>\n```text\n末\n```"
    )
    assert [(line.number, line.table, line.cells or line.text) for line in read(tmp_path, "a.md", markdown)] == [
        (6, 1, ["题号", "答案"]),
        (8, 1, ["1", "A|B"]),
        (11, 2, ["2", ""]),
        (15, None, "末"),
    ]


@pytest.mark.parametrize("suffix", [".txt", ".md"])
def test_a_line_that_mentions_a_page_is_no_page_break(tmp_path, suffix):
    breaks = ["--- Page 2 ---", "[第3页]", "<!-- page 4 -->", "===== 卷.pdf 第 5 页 =====", "## 第6页"]
    mentions = ["[解析] 见教材第31页", "## 解析见第31页", "[出处] page 12"]
    lines = read(tmp_path, f"a{suffix}", "\n".join(["首", *breaks, *mentions]))
    assert [(line.page, line.text) for line in lines] == [(1, "首"), *((6, text) for text in mentions)]


def test_a_saved_page_goes_to_items_and_the_viewer(root):
    html = "<p>1.开窍于目的是<ol type=A><li>心<li>肝<li>脾<li>肺<li>肾</ol>答案：B"
    (root / "sources" / "quiz.html").write_text(html, encoding="utf-8")
    (root / "sources" / "quiz_files").mkdir()
    (root / "sources" / "quiz_files" / "frame.html").write_text("<p>广告", encoding="utf-8")
    results = publish(root)
    assert results.rows("SELECT status FROM documents ORDER BY path") == [{"status": "ok"}, {"status": "skipped"}]
    [copy] = results.rows("FROM item_sources")
    [sheet] = Sheets(results).of_copy(copy)
    assert [line.text for line in sheet.lines if line.marks][:: len(sheet.lines) - 1] == ["1.开窍于目的是", "答案：B"]
