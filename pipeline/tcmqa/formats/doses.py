"""Read herbs and doses as doctors write them."""

import re
from typing import Any, TypedDict

from tcmqa.core.text.columns import Columns, cell_text
from tcmqa.core.text.normal_forms import fold
from tcmqa.core.text.numerals import numeral_value
from tcmqa.formats.herb_names import herbs_in, is_known_herb

# 钱 and 两 as mainland clinics convert them today. Classical weights differ, and are not guessed at.
GRAMS = {"g": 1, "克": 1, "公克": 1, "mg": 0.001, "毫克": 0.001, "kg": 1000, "千克": 1000, "钱": 3, "两": 30}
_OTHER_UNITS = "枚片个条只粒根段茎张对把撮块颗具支丸包袋匙勺杯盅碗升合斤分铢尺寸滴头朵节"
_UNIT = rf"(?i:mg|kg|ml|g)(?![A-Za-z])|毫克|千克|公克|毫升|[克钱两{_OTHER_UNITS}]"
_FIGURE = r"\d{1,6}(?:\.\d{1,4})?"
_AMOUNT = re.compile(
    rf"(?P<each>各[\s:约用]{{0,2}})?(?:(?<![\d.])(?P<low>{_FIGURE})\s?(?:(?:g|克)?\s?[-~—–至到]\s?(?P<high>{_FIGURE})\s?)?(?P<unit>{_UNIT})?"
    rf"|(?P<numeral>[二三四五六七八九]?十[一二三四五六七八九]?|[一二三四五六七八九半两])(?P<old>[克钱两枚片个条只粒根段茎张对把撮块斤升合分])(?!花|针|头尖|莲|神|金)(?P<half>半)?"
    r"|(?P<vague>适量|少许|若干|等分|[钱两]半))"
)
_EACH_IN_BRACKETS = re.compile(r"\((各[^(),]{0,12})\)")  # 赤白芍（各10g）
_EACH_AFTER_DOSE = re.compile(rf"(?<![\d.])({_FIGURE}\s?(?:g|克))\s?各(?=\s?(?:[,、;。\n]|$))")  # 赤白芍10g（各）
_COMMA_IN_NUMBER = re.compile(
    r"""(?<![\d.])(?P<whole>\d{1,6})[,。]\ ?(?P<part>\d{1,4})
    (?: (?P<unit>\ ?(?:(?i:mg|kg|g)(?![A-Za-z])|毫克|千克|公克|[克钱两]))  # 1,5g
      | (?=\ ?(?:[-~—–至到]\ ?\d|[,、;。|)\n](?!\d{1,4}\ ?[g克])|$))       # 1,5-3g, or 1,5 alone
    )""",
    re.VERBOSE,
)
_NAME_WITHOUT_DOSE = re.compile(r"\ ?([^\W\d_]{2,8})\ ?(?:[,、;。\n]|$)")
_NO_DOSE = "若干"
_REMARK = re.compile(r"[(\[【][^()\[\]【】]{0,40}[)\]】]")
_STATED_GRAMS = re.compile(
    r"(?:[一二三四五六七八九十半两\d]{0,3}[两钱枚片个]半?)?"
    rf"\(约?\s?({_FIGURE}(?:[-~—–]{_FIGURE})?)\s?(?:g|克)(?:,[^()]{{0,20}})?\)"
)
_TITLE = re.compile(r"^.*(?:(?:[方汤]|加减|加味|化裁|组成):|[散丸饮]:(?!\s?\d))")  # 六一散：10g is an ingredient
_DOSE_FIRST = re.compile(rf"({_FIGURE}\s?(?:g|克))\s?([^\x00-\x7f]{{2,8}})")
_SEPARATORS = re.compile(r"[,、;。\n|+]")
_BULLET = re.compile(r"^[\s*\-•]*(?:\d{1,2}[.)](?!\d)\s?|\|\s?\d{1,2}\s?\|)?")
_INSTRUCTION = re.compile(
    r"^(?:先煎|后下|包煎|另煎|烊化|冲服?|兑服|打碎|捣碎|研[末细]|轧细|去[皮心核节]|为引|引|共|约|剂|付|帖)$"
    r"|水煎|煎服|每[日次天]|[一\d]日|分.{0,3}次|[送温口冲顿]服|服用|早晚|^忌|^服$|^[上以]上?\w{0,3}味"
    r"|(?:加减|加味|化裁|..汤)$|^(?:序号|药[名物材味]|中药|[剂用]量|功效|作用|备注|用法)$"
)
_COURSE = re.compile(
    r"""(?:[每一]?[日天]服?|共|连服|分)?\ ?[x×]?
    (?:\d{1,3}|[一二三四五六七八九十两]{1,3})\ ?(?:[剂付帖次]|分钟|小时|min)  # 日1剂; 七剂; 日2次
    """,
    re.VERBOSE,
)
_OLD_COUNT = "[一二三四五六七八九]|[1-9]"
_COMPOUND_WEIGHT = re.compile(  # 一两二钱; 二钱五分
    rf"""(?<![\d.十])(?=(?:{_OLD_COUNT})[两钱](?:{_OLD_COUNT})[钱分])
    (?:(?P<两>{_OLD_COUNT})两)?(?:(?P<钱>{_OLD_COUNT})钱)?(?:(?P<分>{_OLD_COUNT})分)?""",
    re.VERBOSE,
)
_PREPARED_SO = re.compile(r"(?<=[g克钱两])(?:先煎|后下|包煎|另煎|烊化|冲服|兑服|打碎)")  # 薄荷6g后下桔梗6g
_FIELDS = Columns(
    {
        "herb": "herb name 药名 中药 药物 药材 名称",
        "dose": "dose_grams dose dosage amount 剂量 用量 克数",
        "unit": "unit 单位",
    }
)


class Herb(TypedDict):
    herb: str
    dose_grams: float | None


def read_herbs(value: Any) -> list[Herb]:
    """From text, a list of texts or of objects, or an object from herb to dose. A dose not in grams is None."""
    if isinstance(value, list):
        if all(isinstance(part, str) for part in value):
            return _from_text("、".join(value))
        return [herb for part in value for herb in read_herbs(part)]
    if not isinstance(value, dict):
        return _from_text(cell_text(value))
    found = _FIELDS.fields(value)
    if isinstance(found.get("herb"), str):
        return _named(found["herb"], cell_text(found.get("dose")) + cell_text(found.get("unit")))
    return [
        herb
        for name, dose in value.items()
        for herb in (read_herbs(dose) if isinstance(dose, dict | list) else _named(name, cell_text(dose)))
    ]


def _named(name: str, dose: str) -> list[Herb]:
    dose = _with_plain_numbers(fold(dose))
    amount = _AMOUNT.search(dose)
    grams = _grams(amount) if amount else None
    written = _REMARK.sub("", _EACH_IN_BRACKETS.sub(r"\1", fold(name))).strip()
    names = [written]
    if "各" in dose or written.endswith("各"):
        words = _SEPARATORS.split(written.removesuffix("各"))
        names = [herb for word in words for herb in herbs_in(word.strip())]
    return [Herb(herb=herb, dose_grams=grams) for herb in names if herb]


def _with_plain_numbers(text: str) -> str:
    """Before the text is cut at its commas."""
    text = _COMPOUND_WEIGHT.sub(_in_grams, _COMMA_IN_NUMBER.sub(_plain_number, text))
    text = _PREPARED_SO.sub(" ", text)
    return _EACH_AFTER_DOSE.sub(r"各\1", _EACH_IN_BRACKETS.sub(r"\1", text))


def _in_grams(weight: re.Match[str]) -> str:
    """After 钱, 分 is a tenth of it. Alone it may as well be a share, and has no weight."""
    factors = {"两": GRAMS["两"], "钱": GRAMS["钱"], "分": GRAMS["钱"] / 10}
    counts = {unit: count for unit, count in weight.groupdict().items() if count}
    return f"{sum(factors[unit] * numeral_value(count) for unit, count in counts.items()):g}g"


def _plain_number(number: re.Match[str]) -> str:
    whole, part, unit = number["whole"], number["part"], number["unit"] or ""
    following = _NAME_WITHOUT_DOSE.match(number.string, number.end())
    follows_name = number.string[max(number.start() - 2, 0) : number.start()].strip()[-1:].isalpha()
    if follows_name and following and is_known_herb(following[1]):
        return f"{_NO_DOSE},"  # 黄芪10,5g甘草 is 10.5 g of one herb, or 10 g and 5 g of two
    if len(part) != 3 or int(whole) == 0:
        return f"{whole}.{part}{unit}"
    if unit.strip().lower() in ("mg", "毫克") and "," in number[0]:
        return f"{whole}{part}{unit}"
    return _NO_DOSE  # 1,500g is 1.5 g, or a thousand times that


def _from_text(text: str) -> list[Herb]:
    text = _COURSE.sub(" ", _REMARK.sub("", _STATED_GRAMS.sub(r" \1g", _with_plain_numbers(fold(text)))))
    herbs: list[Herb] = []
    waiting: list[str] = []  # names since the last dose, for 各
    for piece in _SEPARATORS.split(_without_effects(text)):
        piece = _TITLE.sub("", _BULLET.sub("", piece))
        if (swapped := _DOSE_FIRST.fullmatch(piece.strip())) and not waiting:
            piece = swapped[2] + swapped[1]
        position = 0
        for amount in [*_AMOUNT.finditer(piece), None]:
            words = re.findall(r"[^\W\d_]+", piece[position : amount.start() if amount else None])
            if all(word.isascii() for word in words):
                words = [" ".join(words)] if words else []
            names = [word for word in words if not _INSTRUCTION.search(word)]
            if position and not amount:
                break  # what follows a dose says how to prepare the herb
            waiting += names
            if amount:
                is_of_herbs = bool(names) or not words
                herbs += _dosed(waiting, amount if is_of_herbs else None)
                waiting, position = [], amount.end()
    return herbs + _dosed(waiting, None)


def _dosed(names: list[str], amount: re.Match[str] | None) -> list[Herb]:
    """A dose is the last name's. After 各 it is each herb's, and a name may then stand for several."""
    if amount and amount["each"]:
        return [Herb(herb=herb, dose_grams=_grams(amount)) for name in names for herb in herbs_in(name)]
    herbs = [Herb(herb=name, dose_grams=None) for name in names]
    if amount and herbs:
        herbs[-1]["dose_grams"] = _grams(amount)
    return herbs


def _without_effects(text: str) -> str:
    """Where each line gives one dose, what follows it says what the herb is for."""
    lines = [_BULLET.sub("", line) for line in re.split(r"[;\n]", text)]
    amounts = [list(_AMOUNT.finditer(line)) for line in lines]
    dosed = [found for found in amounts if found]
    if len(dosed) < 2 or any(len(found) > 1 or not found[0].start() for found in dosed):
        return text
    return "\n".join(line[: found[0].end()] if found else line for line, found in zip(lines, amounts, strict=True))


def _grams(amount: re.Match[str]) -> float | None:
    """A range counts as its middle, and a bare number as grams."""
    if amount["vague"]:
        return {"钱半": 4.5, "两半": 45.0}.get(amount["vague"])
    factor = GRAMS.get((amount["unit"] or amount["old"] or "g").lower())
    if factor is None:
        return None
    if amount["low"]:
        return factor * (float(amount["low"]) + float(amount["high"] or amount["low"])) / 2
    count = 0.5 if amount["numeral"] == "半" else numeral_value(amount["numeral"])
    return factor * (count + 0.5 * bool(amount["half"]))
