"""Set the demo's exam and its key as PDFs. After changing their text, run `python -m tcmqa.demo.typeset`."""

from pathlib import Path

import pymupdf

_SIZE, _LEADING, _MARGIN = 11, 20, 64


def typeset(lines: list[str], path: Path, header: str = "", columns: int = 1) -> None:
    """A4 pages, with lines wrapped at the column's edge, a running header and page numbers."""
    font, paper = pymupdf.Font("cjk"), pymupdf.paper_rect("a4")
    pitch = (paper.width - 2 * _MARGIN + 24) / columns
    wrapped = []
    for line in lines:
        start, used = 0, 0.0
        for at, width in enumerate(font.char_lengths(line, _SIZE)):
            if used + width > pitch - 24:
                wrapped.append(line[start:at])
                start, used = at, 0.0
            used += width
        wrapped.append(line[start:])
    rows = int((paper.height - 200) // _LEADING)
    with pymupdf.open() as document:
        for number, first in enumerate(range(0, len(wrapped), rows * columns), 1):
            writer = pymupdf.TextWriter(paper)
            writer.append((_MARGIN, 48), header, font, 9)
            for at, line in enumerate(wrapped[first : first + rows * columns]):
                writer.append((_MARGIN + at // rows * pitch, 110 + at % rows * _LEADING), line, font, _SIZE)
            writer.append((paper.width / 2 - 15, paper.height - 40), f"第 {number} 页", font, 9)
            writer.write_text(document.new_page(width=paper.width, height=paper.height))
        document.subset_fonts()
        document.save(path, garbage=4, deflate=True, no_new_id=True)


if __name__ == "__main__":
    for text in Path(__file__).parent.glob("*.txt"):
        typeset(text.read_text(encoding="utf-8").splitlines(), text.with_suffix(".pdf"), "tcmqa demo · 示例试卷")
