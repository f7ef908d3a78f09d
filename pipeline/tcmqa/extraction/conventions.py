"""How exam papers mark their parts. A new convention is an entry here and a case in tests/test_conventions.py.

Entries are regular expressions over folded text: half-width punctuation, Simplified script.
"""

from tcmqa.core.text.letters import LETTER, LETTERS

ANSWER_LABELS = (
    r"(?:正确|参考|标准|本题|试题|[更修订]正后?的?)?答\s{0,4}案(?:为|是)?",
    "正确选项",
    "正解",
    "答(?=:)",
    rf"^正确(?=:\s?{LETTER}+$)",
    "(?i:(?:correct )?answers?|ans|key)",
)
EXPLANATION_LABELS = (
    "(?:答案[与及和]?|试题|考题|题目|本题|参考)?(?:解析|详解)",
    "[解本]题(?:思路|分析)",
    "答案(?:说明|分析|解释)",
    "分析|解释|精析",
    "(?i:explanation|rationale|analysis)",
)
DIFFICULTY_LABELS = ("(?:试题|题目)?难(?:易)?(?:程)?度(?:系数|等级)?", "(?i:difficulty)")
# Printed with an item, but no part of it.
NOTE_LABELS = (
    "知识点|考点|考核点|考查点|出处|来源|题型|分值|得分|章节",
    "疑点|备注|点评|技巧|口诀|科目|标签|关键词|认知层次|正确率",
    "(?:[你我您]|考生|学生|用户|[你我您]?[所已]?选|错误|易错|原|提交|作答)的?答案",
    "(?i:topic|source)",
)
# A web page's button, on a line of its own.
BUTTONS = "(?:点击)?(?:查看|显示|展开|隐藏)(?:参考|正确)?(?:答案[与及和]?(?:解析)?|解析)"
# Words before a question's number.
NUMBER_WORDS = "问题|提问|题目|试题|[单多]选题|选择题|模拟题|练?习题|例题|(?i:question|q|no\\.)"
# These label what the next question needs, even where they recur like a note's label.
HISTORY_LABELS = "提示|病[史例案]|查体|检查|主诉|材料|案例|情[境景]|条件|题干|题目|问题"
STEM_LABELS = ("题干|题目|问题|例题?", "(?i:question|q)")
# After an answer, these take it back or put it in doubt.
CORRECTS_ANSWER = r"(?:更正|勘误|订正|修正|改|应该?)(?:答案)?(?:[为是选成]:?|:)"
DISPUTES_ANSWER = "争议|存疑|疑似|待[定查考]|更正|勘误|不确定"
HEDGES_ANSWER = (
    rf"^[^。]{{0,40}}?(?:给分|送分|作废|{LETTER}\s?[也亦](?:可|对|正确))",
    r"^\W*(?:选?项)?(?:[均都皆]可\W*$|(?:不对|错误|有误)\W*$)",
)
# An answer that counts options: 第3项, 第一、三个.
POSITION_UNITS = "个?(?:选项|项|答案|条)|个"
# A label with one of these prints some other choice than the key.
NOT_THE_KEY = "[错误你我您]|不[选是对正]|考生|学生|排除|干扰|原答案"
# In an explanation or a note, these say that the key may be wrong.
DISPUTING_NOTES = (
    r"(?:答案|此题|本题|该题|题目)[^,。;]{0,8}?(?:有误|有错|错了|争议|存疑|疑似|疑为|有问题|不严谨|待商榷|不妥)",
    r"(?:原|给出?的?|参考|标准)答案[^,。;]{0,6}?(?:错误|不对)|答案应该?(?:改|更正)|^\W?(?:疑点|存疑|争议|勘误)",
)
# In an explanation, these lead up to the answer.
CONCLUSIONS = (
    "(?:(?:故|所以|因此),?(?:本题)?(?:正确)?(?:答案)?应?(?:选择?|(?<=答案)[为是])|本题的?(?:正确)?答案应?[为是选])"
)
# On an option, these mark it as correct.
TICKS = r"[(\[【](?:此项为)?(?:本题)?(?:正确|正确答案|正确选项|答案)[)\]】]|正确答案\(\)|\(?[√✓✔]\)?"
LEADING_TICKS = "*√✓✔"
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
    r"(\d{1,4})$",
    r"[A-Za-z]{1,2}(\d{1,3})[.、]",
    r"(\d{1,4})(?=\()",
    r"(\d{1,4})/\d{1,4}(?:[.、]|(?=\s))",
)

# Option markers, by family. Earlier families win: ① may be a statement that the options A to E combine.
CIRCLED_LETTERS = "ⒶⒷⒸⒹⒺⒻⒼⒽⒾⒿ"
MARKER_FAMILIES = (LETTERS, CIRCLED_LETTERS, LETTERS.lower(), "甲乙丙丁戊己", "①②③④⑤⑥", "⑴⑵⑶⑷⑸⑹", "123456")
# After these a letter is a name, as in 维生素D、钙, and no marker.
NAMED_BY_LETTER = "素|蛋白|[因分]子|[酶型]|[A-Z]、"
MARKER_PUNCTUATION = ".、:,。·)]】〕"
# The rules do not look for these. Where a model points at them, their order shows whether an option is missing.
OTHER_SERIES = (
    "123456789",
    "一二三四五六七八九",
    "壹贰叁肆伍陆",
    "子丑寅卯辰巳",
    "ⅠⅡⅢⅣⅤⅥ",
    "ⅰⅱⅲⅳⅴⅵ",
    "αβγδεζ",
    "㈠㈡㈢㈣㈤㈥",
    "❶❷❸❹❺❻",
    "⒈⒉⒊⒋⒌⒍",
    "ⓐⓑⓒⓓⓔⓕ",
    ("I", "II", "III", "IV", "V", "VI"),
    ("i", "ii", "iii", "iv", "v", "vi"),
)
MARKER_WORDS = "备?选[项择]?|答案|[第项个]|(?i:option|choice|opt)"

# A section's kind, by the words of its heading. Keys are matched to sections by kind.
SECTION_KINDS = {
    "case": (
        r"A[34](?:[/、]A?4)?\s?型题?|(?:综合|案例|病例)分析(?:选择)?题|"
        r"(?<=、)A[34](?:/A4)?$|病例串型?(?:选择)?题|共用题干(?:单选)?题|题组题"
    ),
    "a2": r"A2\s?型题?|(?<=、)A2$",
    "shared": r"[BC]1?\s?型题|B1型|(?<=、)B1?$|配伍(?:选择)?题",
    "multi": r"X\s?型题|(?<=、)X$|多(?:项|重)?选(?:择)?题|复选题|不定项选择题|(?i:multiple[- ]answers?)",
    "single": r"A1?(?:/A2)?\s?型题|A1型|(?<=、)A1$|单(?:项|一)?选(?:择)?题|最佳选择题|(?i:single[- ]choice)",
    "choice": "选择题|测验题",
    "other": "判断题|是非题|填空题|简答题|问答题|论述题|名词解释",
}
SECTION_NUMBERS = (
    r"[一二三四五六七八九十]{1,3}\s?[、.]",
    r"\([一二三四五六七八九十]{1,3}\)[.、]?",
    r"\(\d\)(?=[ABX]\d?型题)",
    r"[IVⅠ-Ⅹ]{1,4}[.、]",
)
DIVISIONS = (r"第\s?[\d一二三四五六七八九十百]+\s?(?:部分|单元|章|节|篇|套|卷)", r"(?i:part|section|chapter) \w{1,4}\b")
INSTRUCTIONS = (
    "注意事项|不得分|本试?[卷题]共|考生|作答|每小?题|"
    "每道|每一道|每组|备选(?:答案|项)|最佳答案|请(?:从|选|将|在)|答题卡|符合题[目意]|考试时间|满分"
)

SHARED_OPTIONS = ("为?共用(?:以下|下列)?(?:备选)?(?:答案|选项|备选项)", "备选(?:答案|项)", "(?i:shared options)")
SHARED_CASES = (
    "为?共[用享](?:以下|下列)?(?:题干|病例|病案|案例|材料)",
    "为?题组",
    "基于(?:以下|下列)\\w{2}",
    "(?i:refer to the following \\w+)",
)
CASE_LABELS = ("案例|病例|病案|材料|情境", "(?i:case)")
_AGE = r"\d{1,3}\s?(?:周?岁|个月)(?![至到以之~-])"
CASE_OPENINGS = (
    r"患[者儿]|病人|病员|某[男女患]|.某某?[,、]|一(?:位|名)|[初经]?产妇|孕妇|患.,|[男女][性子孩童婴士]?[,、]",
    rf"[^,。;:]{{0,6}}[,、]?[^,。;:]{{0,3}}[,、]?\s?{_AGE}",
)
OWN_PATIENT = (
    r"(?![若如假该此])(?:[^。;]{0,14}?\d\s?周?岁(?![以之时后前])|(?:患[者儿]|病人)[,、]\s?[男女])",
    r".某某?,",
)
# Under a case, these show that a question is about it.
LEANS_ON_CASE = (
    r"^(?:其|该|此|这|本[病证例方题]|上述|以上|上方|若|如[果患病见兼有出伴需用]|假[设如]|提示|患[者儿]|病人|目前|现在|入院|经过?治疗)",
    r"^(?:根据(?:上述|以上|辨证|病情|患)|针对|四诊合参|为了?(?:明确|进一步|确诊)|进一步|首先|最可能|治疗[后\d])",
    r"[该本此](?:患[者儿]|病人|病例|病|证|例|方|时)|上述|[,。]其",
)
# A question that is made of these alone names no subject.
STOCK_WORDS = (
    "初步|目前|最?可能|最佳|最有?(?:价值|意义)|最?不?(?:适宜|合适|恰当|合理|关键|重要)|首选方(?![剂药案法])|首[选先要]|主[要选]|正确|错误|下列|以下|哪[一]?[项个种些]?|什么|包括",
    "中医|西医|中成药|中药|西药|临床|治[疗法则宜]|[内外]治法?",
    "方[剂药案法]|代表方[剂药]?|[主选处]方|药物|用药|剂量|加减|原则|措施|处理",
    "手术|护理|预后",
    "针[灸刺]|推拿|手法|操作|[主配腧取选]穴|穴位|经[脉穴络]|[辨证][证候型]|分[型期]|类型|[确诊][诊断]|依据|鉴别|考虑|病[因机位性名证变理]|部位|脏腑|并发症",
    "辅助|实验室|检查|进行|给予|采[取用]|选[用择取]|使用|基础|基本|属于|所属|需要?|应[该当]?|[的是为用选取宜可属应最做有和及与除外加在其]",
)
ASKS_ABOUT_PATIENT = (
    "首选|[宜应]选|选[用方]|治[法宜]|治疗[宜应]|诊断[是为]|辨证[是为属]|证[候型]|病机[是为]|主穴|配穴|最可能|其"
    "|(?<!中医|西医|属于)治疗|处理|代表方|首先"
)
FOLLOWS_PREVIOUS = (r"[(\[【]?(?:承|接|续|同)(?:上|前)一?题[)\]】]?[,:、\s]*",)

KEY_HEADINGS = (
    "(?:参考|标准|正确)?答案(?:[与及和]?(?:解析|详解|精析)|速查|汇总|一览|部分)?表?",
    r"(?i:answer key|answers|key)",
)
# Which of several papers a key's heading names.
PAPER_ORDINALS = (r"(?:试卷|试题|模拟题?|练习|卷)\s?\(?(?P<after>{0})", r"第(?P<before>{0})[套卷章]")
KEY_NUMBER_LABELS = ("题号|题次|题序|序号|题目", r"(?i:no\.?|question|q)")
# What a key in prose says between its numbers and answers.
KEY_PROSE_WORDS = "正确|参考|答案|分别|依次|[第小题问号的为是应当该选择均都有项而则又及和与答]"
CORRECTION_WORDS = "更正|勘误|修正|订正|改为|给分|(?i:errat|correction)"

TYPE_MARKS = (
    r"(?:单|多|复|不定)项?选择?题?(?:[,、\s]*\d+(?:\.\d)?\s?分)?",
    r"[ABX]\d?\s?型题?(?=[)\]】])(?<=题)|[AB][1-4]型",
    r"\d+(?:\.\d+)?\s?分|(?:分[数值]|score):\s?\d+(?:\.\d+)?\s?分?",
    r"(?:\d{4}年?[考真]?题?,)?[ABX]\d?型题,[单多]选题?",
    "必答|必填|选项",
)
MISSING_PICTURE = (
    r"[如见附][下上左右]?图|[下上左右]图|(?<![^\W据合从在此该本])图(?:[示中片]|\s?\d)|(?:图|照|影)片(?:所示|中|如下)|箭头所[指示]",
    r"[如见]下表(?!现)|下表[中所]|附表",
    r"(?i:\b(?:figure|picture|image) (?:below|above|shown)|shown in the|<img\b)|!\[[^\]]{0,80}\]\(",
    r"(?i:\w\.(?:gif|png|jpe?g|bmp|svg|webp)\b|\[(?:image|img|pic|fig))",
)
MISSING_CASE = (
    r"^(?:[若如]果?|假[设如]|治疗|针对|对于?|关于)?(?:该|此|本|上述)(?:患[者儿]|病人|病例|例|病|证)",
    "^其.{0,6}?(?:证|治|诊|病[因机位名]|方剂|选方|首选|最可能)|^根据(?:上述|以上)|(?<![以之向])上题",
    r"^(?:此时|这时)|^(?:辨证|诊断)[为属][^,。]{1,6}[之的][\W_]*$",  # 辨证为胸痹之
)
# A site's advertisement or an author's comment, typed into an item's text.
FOREIGN_TEXT = r"(?i:www\.[a-z\d]|(?<=[\u4e00-\u9fff])https?://)|全在线|教育网|[搜收]集整理|转载请|微信公众号|正确答案[)\]】]|//\s?[\u4e00-\u9fff]|←"
PLACEHOLDER_OPTION = rf"(?:选项|(?i:option ))[{LETTERS}1-9]"
