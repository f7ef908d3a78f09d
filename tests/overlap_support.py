"""Model-written items for the tests of overlap."""

import json
from functools import cache

from overlap_dresses import Choice
from tcmqa.evaluation.overlap.findings import SEEN
from tcmqa.evaluation.overlap.matcher import Matcher
from tcmqa.evaluation.overlap.scans import scan_file

CASE = "患者，女，45岁。胁肋胀痛3个月，每因情志不畅而加重，嗳气频作，舌苔薄白，脉弦。"
FILLER = "古人论医，贵乎明理，理明则法立，法立则方出。"


def choice(name, question, options, answer):
    return Choice(name, "single_choice" if len(answer) == 1 else "multi_choice", question, options.split(), answer)


ITEMS = {
    item.item_id: item
    for item in [
        choice(
            "long",
            "治疗外感风寒表实而见恶寒无汗、头身疼痛者，应首选的方剂是",
            "麻黄汤 桂枝汤 银翘散 桑菊饮 止嗽散",
            "A",
        ),
        choice("short", "薄荷的功效是", "疏散风热 温中止呕 活血调经 润肠通便 涩精止遗", "A"),
        choice("organ", "主藏血而调节血量的脏是", "心 肝 脾 肺 肾", "B"),
        choice("within", "麻黄汤中用来发汗解表的君药是", "麻黄 桂枝 杏仁 甘草 生姜", "A"),
        choice("stock", "下列说法正确的是", "肺主宣发而朝百脉主治节 心主纳气 肝主统血 脾主疏泄 肾主运化", "A"),
        choice("all", "瘀血致病可以见到的表现有", "刺痛拒按 肿块固定 唇甲青紫 脉象细涩 以上都是", "E"),
        choice("dose", "3岁小儿服用汤剂时每日的适宜药量是", "50ml 150ml 300ml 450ml 600ml", "B"),
        choice("multi", "属于奇恒之腑的器官有", "脑髓 女子胞 小肠 膀胱 三焦", "AB"),
        choice("pattern", f"{CASE}\n其证候是", "肝郁气滞 肝胆湿热 瘀血阻络 肝络失养 肝火上炎", "A"),
        choice("formula", f"{CASE}\n治疗应首选", "柴胡疏肝散 龙胆泻肝汤 血府逐瘀汤 一贯煎 左金丸", "A"),
        choice("yin", "症见腰膝酸软、头晕耳鸣而属肾阴不足者宜服", "左归丸 右归丸 保和丸 理中丸 归脾丸", "A"),
        choice("twin", "直接耗伤人体津液而导致口渴的病邪是", "暑热之邪 寒湿之邪 痰饮之邪 瘀血之邪 食积之邪", "A"),
        Choice("cloze", "cloze", "十八反中甘草不宜与____同时入煎。", [], "海藻"),
        Choice("labels", "open_label", "心悸失眠，多梦健忘，食少便溏，请予辨证。", [], '["心血不足", "脾气虚弱"]'),
    ]
}
CHOICES = [item for item in ITEMS.values() if item.options]


@cache
def matcher():
    return Matcher(list(ITEMS.values()))


def scan(path):
    return scan_file(path, matcher(), path.name)


def seen_in(path):
    return [(hit.item_id, hit.line) for hit in scan(path).hits if hit.kind in SEEN]


def dumped(value, **options):
    return json.dumps(value, ensure_ascii=False, **options)


def asked(name):
    return {"question": ITEMS[name].question, "answer": "、".join(ITEMS[name].correct)}
