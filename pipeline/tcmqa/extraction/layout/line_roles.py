"""Give each line the role that its start suggests. Later passes correct this by context."""

import re

from tcmqa.core.text.normal_forms import fold
from tcmqa.extraction import patterns
from tcmqa.extraction.layout.repairs import repaired
from tcmqa.extraction.layout.token import Kind, Token
from tcmqa.readers.pages import Line

_LABEL_KINDS = {
    "answer": Kind.ANSWER,
    "explanation": Kind.EXPLANATION,
    "difficulty": Kind.DIFFICULTY,
    "note": Kind.NOTE,
}
_PLAIN_OPTION = re.compile(r"[A-J][.、]")
_MAY_HOLD_LABEL = re.compile(r"[:】\]〗〕>》』」]")
_KEY_CHARACTERS = re.compile(r"(?:\([ABX]\)\s*)?[(第]?\d[\dA-J\s.、,;:?()\[\]#*/~—–至到第题或。=→-]*")
_KEY_ENTRY = re.compile(r"(?<!\d)\d+[\s.、:?()\[\]题=→—-]*[A-J#*]")
_KEY_RANGE = re.compile(rf"\d\s?{patterns.DASH}\s?\d+[\s.、:?()\[\]题]*[A-J]")
_MARKDOWN_HEADING = re.compile(r"#{1,6}\s+")
_ASKS = re.compile(r"[是为?)]$")
_KEY_WORD = re.compile("答案|更正|勘误|(?i:answer|key)")
_TABLE_HEADING = re.compile(r"(?:题号|序号|题目|题干|问题|选项\s?[A-J]?|[A-J]|答案|正确答案|解析|难度)(?:\t|$)")


def tokenise(lines: list[Line]) -> list[Token]:
    tokens = []
    texts = repaired([line.text for line in lines])
    columns: list[str] = []
    for index, text in enumerate(texts):
        if "\t" in text:
            text, columns = _label_cells(text, columns)
        heading = _MARKDOWN_HEADING.match(text) if text[:1] == "#" else None
        text = text[heading.end() :] if heading else text
        folded = fold(text)
        while text:
            token = _classify(index, text, folded)
            if heading and token.kind is Kind.TEXT and not _ASKS.search(folded):
                token.kind = Kind.SECTION
            cut = _next_part(token)
            text, folded = token.printed[cut:].lstrip(), token.folded[cut:].lstrip()
            if text:
                token.printed, token.folded = token.printed[:cut], token.folded[:cut]
            tokens.append(token)
    return tokens


def _label_cells(row: str, columns: list[str]) -> tuple[str, list[str]]:
    """In a table with an item per row, write each column's meaning into its cell."""
    cells = row.split("\t")
    names = [fold(cell).strip() for cell in cells]
    if len(cells) >= 3 and {"题目", "题干", "问题"} & set(names) and all(map(_TABLE_HEADING.match, names)):
        return "", names
    if len(cells) != len(columns):
        return row, columns
    labelled: list[str] = []
    for name, cell in zip(columns, cells, strict=True):
        letter = name.removeprefix("选项").strip()
        if name in ("题号", "序号"):
            cell = cell.rstrip(".、") + "."
        elif name in ("题目", "题干", "问题"):
            cell = cell if labelled or patterns.NUMBER.match(fold(cell)) else f"{name}:{cell}"
        elif cell and letter:
            cell = f"{letter}.{cell.removeprefix(letter + '.')}" if len(letter) == 1 else f"{name}:{cell}"
        labelled.append(cell)
    return "  ".join(labelled), columns


def _next_part(token: Token) -> int:
    """Where another labelled part, or the next question, starts in the same line."""
    folded = token.folded
    if token.kind is Kind.ANSWER and (value := patterns.ANSWER_VALUE.match(folded, token.offset)):
        rest = folded[value.end() :].lstrip(" \t。.;,")
        number = patterns.NUMBER.match(rest)
        if patterns.LABEL.match(rest) or (number and number["plain"] and number["decimal"] is None):
            return len(folded) - len(rest)
    if token.kind not in (Kind.KEY_HEADING, Kind.SECTION) and _MAY_HOLD_LABEL.search(folded, token.offset + 1):
        for label in patterns.LABEL.finditer(folded, token.offset + 1):
            apart = label[0][0] in "【[〖〔" or folded[label.start() - 1] in " \t。)(;?"
            if label.lastgroup == "answer":
                if patterns.ANSWER_VALUE.match(folded, label.end()) and (apart or token.kind is not Kind.EXPLANATION):
                    return label.start()
            elif apart and (token.kind not in (Kind.TEXT, Kind.NUMBER) or "析" in label[0] or "难" in label[0]):
                return label.start()
    return len(folded)


def _classify(line: int, text: str, folded: str) -> Token:
    token = Token(Kind.TEXT, line, text, folded)
    if _PLAIN_OPTION.match(folded):
        return token
    if label := patterns.LABEL.match(folded):
        token.kind, token.offset = _LABEL_KINDS[str(label.lastgroup)], label.end()
        if (
            token.kind is Kind.EXPLANATION
            and "答案" in label[0]
            and (first := patterns.EXPLAINED_ANSWER.match(token.folded_text))
        ):
            token.kind, token.offset = Kind.ANSWER, label.end() + len(first[0]) - len(first[0].lstrip("选择 "))
            token.weak = True  # after an answer line, it is that line's explanation
        elif token.kind is Kind.ANSWER and is_key_text(token.folded_text, single=True):
            token.kind = Kind.KEY_TEXT
    elif label := patterns.NUMBERED_LABEL.match(folded):
        token.kind, token.offset = (Kind.KEY if label["answer"] else Kind.EXPLANATION), label.end()
        token.number, token.last = int(label["first"]), int(label["last"] or label["first"])
    elif is_key_text(folded):
        token.kind = Kind.KEY_TEXT
    elif patterns.BUTTON.fullmatch(folded):
        token.kind, token.offset = Kind.NOTE, len(folded)
    elif _is_key_heading(folded):
        token.kind = Kind.KEY_HEADING
    elif not (_as_group(token) or _as_number(token) or _as_section(token)):
        if bare := patterns.BARE_ANSWER.match(folded):
            token.kind, token.offset, token.weak = Kind.ANSWER, bare.end(), True
        elif bare := patterns.BARE_EXPLANATION.match(folded):
            token.kind, token.offset = Kind.EXPLANATION, bare.end()
        elif stem := patterns.STEM_LABEL.match(folded):
            token.kind, token.offset = Kind.NUMBER, stem.end()
    return token


def is_key_text(folded: str, single: bool = False) -> bool:
    """Nothing but numbers and letters: a range of answers, or several."""
    if not _KEY_CHARACTERS.fullmatch(folded):
        return False
    return bool(_KEY_RANGE.search(folded)) or len(_KEY_ENTRY.findall(folded)) >= (1 if single else 2)


def _as_group(token: Token) -> bool:
    if token.folded[0].isdigit() and "题" not in token.folded[:12] and "共" not in token.folded[:12]:
        return False
    for header in patterns.GROUP_HEADERS:
        if match := header.match(token.folded):
            found = match.groupdict()
            token.kind, token.offset = Kind.GROUP, match.end()
            token.style = "options" if found.get("options") else "case" if found.get("case") else None
            if found.get("first"):
                token.number, token.last = int(found["first"]), int(found["last"])
            return True
    return False


def _as_number(token: Token) -> bool:
    bracket = patterns.LEADING_ANSWER.match(token.folded)
    match = patterns.NUMBER.match(token.folded, bracket.end() if bracket else 0)
    if not match:
        return False
    name = next(name for name, digits in match.groupdict().items() if digits)
    token.kind, token.offset, token.number = Kind.NUMBER, match.end(), int(match[name])
    token.style = "bracketed" if name in ("round", "closed") else "plain"
    token.weak = name == "loose" or match["decimal"] is not None
    if bracket:  # `( B ) 1. …`: keep the answer's bracket at the start of the question
        token.printed = f"{match[0]}({bracket[0].strip(' _()')})" + token.printed[match.end() :]
        token.folded, token.offset = fold(token.printed), len(match[0])
    return True


def _is_key_heading(folded: str) -> bool:
    if len(folded) > 60 or not (_KEY_WORD.search(folded) and patterns.KEY_HEADING.fullmatch(folded)):
        return False
    number = patterns.NUMBER.match(folded)
    return not number or bool(number["loose"])  # a year, not a question


def _as_section(token: Token) -> bool:
    folded = token.folded
    numbered = patterns.SECTION_NUMBER.match(folded)
    start = numbered.end() if numbered else folded[:1] in "【[("
    named = patterns.SECTION_KIND.match(folded, start)
    if named and not numbered and folded[:1] in "【[(" and len(folded) > named.end() + 3:
        return False  # a type mark before an unnumbered question
    is_title = numbered and len(folded) < 20 and not re.search("[,。;]", folded)
    if not (named or is_title or (patterns.DIVISION.match(folded) and not re.search("[,。]", folded[:25]))):
        return False
    named = named or patterns.SECTION_KIND.search(folded[:30])
    token.kind, token.style = Kind.SECTION, named and named.lastgroup
    if named and is_key_text(rest := folded[named.end() :].lstrip(" \t:)】]"), single=True):
        token.kind, token.offset = Kind.KEY_TEXT, len(folded) - len(rest)
    return True
