"""Characters that turn a clinical statement into another one."""

OPPOSITES = [
    "阴阳",
    "寒热",
    "虚实",
    "表里",
    "内外",
    "上下",
    "左右",
    "前后",
    "升降",
    "浮沉",
    "迟数",
    "补泻",
    "温凉",
    "温清",
    "燥湿",
    "男女",
    "高低",
    "大小",
    "多少",
    "增减",
    "强弱",
    "急慢",
    "急缓",
    "快慢",
    "长短",
    "深浅",
    "轻重",
    "早晚",
    "盛衰",
    "盛虚",
    "出入",
    "开闭",
    "闭脱",
    "真假",
    "正反",
    "正误",
    "对错",
    "顺逆",
    "先后",
    "动静",
    "酸碱",
    "手足",
    "气血",
    "冷热",
    "生熟",
    "母子",
    "腹背",
    "呼吸",
    "收舒",
    "良恶",
    "任督",
]
NEGATIONS = "不无非未否没勿莫除禁忌错误"


def differ_by_opposite(first: str, second: str) -> bool:
    """Whether one text has one side of a pair where the other has its opposite, as in 肝肾阴虚 and 肝肾阳虚."""
    for pair in OPPOSITES:
        ours, theirs = ([character for character in text if character in pair] for text in (first, second))
        if ours == theirs or not ours or not theirs:
            continue
        shorter, longer = sorted((ours, theirs), key=len)
        remaining = iter(longer)
        if not all(character in remaining for character in shorter):  # more than an addition
            return True
    return False
