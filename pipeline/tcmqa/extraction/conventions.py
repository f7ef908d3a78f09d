"""How exam papers mark their parts. A new convention is an entry here and a case in tests/test_conventions.py.

Entries are regular expressions over folded text: half-width punctuation, Simplified script.
"""

ANSWER_LABELS = (
    r"(?:正确|参考|标准|本题|试题|[更修订]正后?的?)?答\s{0,4}案(?:为|是)?",
    "正确选项",
    "正解",
    "答(?=:)",
    "(?i:(?:correct )?answers?|ans|key)",
)
EXPLANATION_LABELS = (
    "(?:答案[与及和]?|试题|题目|本题|参考)?(?:解析|详解)",
    "解题(?:思路|分析)",
    "答案(?:说明|分析|解释)",
    "分析|解释|精析",
    "(?i:explanation|rationale|analysis)",
)
DIFFICULTY_LABELS = ("(?:试题|题目)?难(?:易)?(?:程)?度(?:系数|等级)?", "(?i:difficulty)")
# Printed with an item, but no part of it.
NOTE_LABELS = (
    "知识点|考点|考核点|考查点|出处|来源|题型|分值|得分|章节",
    "(?:[你我您]|考生|学生|用户|[你我您]?[所已]?选|错误|易错|原|提交|作答)的?答案",
    "(?i:topic|source)",
)
# A web page's button, on a line of its own.
BUTTONS = "(?:点击)?(?:查看|显示|展开|隐藏)(?:参考|正确)?(?:答案[与及和]?(?:解析)?|解析)"
STEM_LABELS = ("题干|题目|问题", "(?i:question|q)")
# After an answer, these take it back or put it in doubt.
CORRECTS_ANSWER = r"(?:更正|勘误|订正|修正|改|应该?)(?:答案)?(?:[为是选成]:?|:)"
DISPUTES_ANSWER = (
    "争议|存疑|给分|送分|作废|待[定查考]|更正|勘误|[A-J]\\s?[也亦](?:可|对|正确)",
    r"^\W*(?:选?项)?(?:[均都皆]可\W*$|(?:不对|错误|有误)\W*$)",
)
# In an explanation, these lead up to the answer.
CONCLUSIONS = "(?:故|所以|因此),?(?:本题)?(?:正确)?(?:答案)?应?(?:选择?|(?<=答案)[为是])"
# On an option, these mark it as correct.
TICKS = r"[(\[【](?:正确|正确答案|答案)[)\]】]|\(?[√✓✔]\)?"
BULLETS = "○◯●◉□☐■☑•◦▪◇◆"

# Ways to number questions that also number sections and statements. They count only if a paper uses them throughout.
_CHINESE_NUMERAL = "[一二三四五六七八九十百零]{1,6}"
OTHER_NUMBERINGS = (
    rf"第?({_CHINESE_NUMERAL})(?:[题題][.、:]?|[、.])",
    rf"\(({_CHINESE_NUMERAL})\)",
    r"([①-⒛㉑-㉟㊱-㊿Ⅰ-Ⅻ])[.、]?",
    r"([IVXL]{1,7})[.、]",
    r"\d{1,3}[.-](\d{1,3})(?:[.、](?!\d)|(?=\s))",
    r"[#§№](\d{1,4})[.、]?",
    r"(\d{1,4})/\d{1,4}(?:[.、]|(?=\s))",
)

# Option markers, by family. Earlier families win: ① may be a statement that the options A to E combine.
MARKER_FAMILIES = ("ABCDEFGHIJ", "ⒶⒷⒸⒹⒺⒻⒼⒽⒾⒿ", "abcdefghij", "甲乙丙丁戊己", "①②③④⑤⑥", "⑴⑵⑶⑷⑸⑹", "123456")
MARKER_PUNCTUATION = ".、:,。·)]】〕"

# A section's kind, by the words of its heading. Keys are matched to sections by kind.
SECTION_KINDS = {
    "case": (
        r"A[34](?:[/、]A?4)?\s?型题?|(?:综合|案例|病例)分析(?:选择)?题|"
        r"病例串型?(?:选择)?题|共用题干(?:单选)?题|题组题"
    ),
    "a2": r"A2\s?型题?",
    "shared": r"[BC]1?\s?型题|B1型|配伍(?:选择)?题",
    "multi": r"X\s?型题|多(?:项|重)?选(?:择)?题|复选题|不定项选择题|(?i:multiple[- ]answers?)",
    "single": r"A1?(?:/A2)?\s?型题|A1型|单(?:项|一)?选(?:择)?题|最佳选择题|(?i:single[- ]choice)",
    "choice": "选择题|测验题",
    "other": "判断题|是非题|填空题|简答题|问答题|论述题|名词解释",
}
SECTION_NUMBERS = (r"[一二三四五六七八九十]{1,3}\s?[、.]", r"\([一二三四五六七八九十]{1,3}\)", r"[IVⅠ-Ⅹ]{1,4}[.、]")
DIVISIONS = (r"第\s?[\d一二三四五六七八九十百]+\s?(?:部分|单元|章|节|篇|套|卷)", r"(?i:part|section|chapter) \w{1,4}\b")
INSTRUCTIONS = "每小?题|每道|每一道|每组|备选(?:答案|项)|最佳答案|请(?:从|选|将|在)|答题卡|符合题[目意]|考试时间|满分"

SHARED_OPTIONS = ("共用(?:以下|下列)?(?:备选)?(?:答案|选项|备选项)", "备选(?:答案|项)", "(?i:shared options)")
SHARED_CASES = (
    "共用(?:以下|下列)?(?:题干|病例|病案|案例|材料)",
    "为?题组",
    "基于(?:以下|下列)\\w{2}",
    "(?i:refer to the following \\w+)",
)
CASE_LABELS = ("案例|病例|病案|材料|情境", "(?i:case)")
CASE_OPENINGS = (
    r"患[者儿]|病人|某[男女患]|[男女]性?[,、\s]*\d+\s?岁|.某某?[,、]|一(?:位|名)|\d+\s?岁|初?产妇|孕妇|患.,",
)
# A question that cannot be answered without the case before it.
LEANS_ON_CASE = (
    r"^(?:其|该|此|本[病证例方]|上述|若|如果?患|假设|根据(?:上述|以上|辨证|病情)|针对|四诊合参|为(?:明确|进一步)|首先|最可能)",
    r"[该本此](?:患[者儿]|病人|病例|病|证)|上述(?:患者|病|症|证)",
    r"^(?:中医|西医|治疗|针灸|首选|最佳|[宜应]|可|治法|选用|方[剂药]|辨证|诊断|证[候型]|病机|的|是|为|用|首|选|取|主穴|配穴|基础|中成药|加减|原则)+\W*$",
)
FOLLOWS_PREVIOUS = (r"[(\[【]?(?:承|接|续|同)(?:上|前)一?题[)\]】]?[,:、\s]*",)

KEY_HEADINGS = (
    "(?:参考|标准|正确)?答案(?:[与及和]?(?:解析|详解|精析)|速查|汇总|一览)?表?",
    r"(?i:answer key|answers|key)",
)
# Which of several papers a key's heading names.
PAPER_ORDINALS = (r"(?:试卷|试题|模拟题?|练习|卷)\s?\(?(?P<after>{0})", r"第(?P<before>{0})[套卷章]")
KEY_NUMBER_LABELS = ("题号|题次|题序|序号|题目", r"(?i:no\.?|question|q)")
CORRECTION_WORDS = "更正|勘误|修正|订正|改为|给分|(?i:errat|correction)"

TYPE_MARKS = (
    r"(?:单|多|复|不定)项?选择?题?(?:[,、\s]*\d+(?:\.\d)?\s?分)?",
    r"[ABX]\d?\s?型题?(?=[)\]】])(?<=题)|[AB][1-4]型",
    r"\d+(?:\.\d+)?\s?分|分[数值]:\s?\d+(?:\.\d+)?分?",
    r"(?:\d{4}年?[考真]?题?,)?[ABX]\d?型题,[单多]选题?",
    "必答|必填|选项",
)
MISSING_PICTURE = (
    r"[如见附下上左右]图|图[示中片]|所附|\[图\]|如下表|下表",
    r"(?i:\b(?:figure|picture|image) (?:below|above|shown)|shown in the)",
)
MISSING_CASE = (
    r"^(?:该|此|本|上述)(?:患[者儿]|病人|病例|病的|病证|证)|^其(?:证候|治法|诊断|辨证)|^根据(?:上述|以上)|上题",
)
PLACEHOLDER_OPTION = r"(?:选项|(?i:option ))[A-J1-9]"
