"""One case per convention that the rules know."""

import pytest

from support import ORGANS, read_text, records_of

Q = "开窍于目的脏是"
OPTIONS = "A.心\nB.肝\nC.脾\nD.肺\nE.肾"
HERBS = "A.人参\nB.黄芪\nC.白术\nD.当归\nE.甘草"
CASE = "患者，男，45岁。胁肋胀痛，每因情志而增减，脉弦。"


@pytest.mark.parametrize(
    "text",
    [
        f"1.{Q}\n{OPTIONS}\n答案：B",
        f"{Q}\n{OPTIONS}\n正确答案为：B",
        f"1、{Q}\nA、心 B、肝 C、脾 D、肺 E、肾\n【答案】B",
        f"１．{Q}\nＡ．心　Ｂ．肝　Ｃ．脾　Ｄ．肺　Ｅ．肾\n参考答案：Ｂ",
        f"(1) {Q}\n(A)心 (B)肝 (C)脾 (D)肺 (E)肾\nAnswer: (B)",
        f"第1题 {Q}\nA 心\nB 肝\nC 脾\nD 肺\nE 肾\n答案 B",
        f"1 {Q}\nA)心\nB)肝\nC)脾\nD)肺\nE)肾\n[答案] b",
        f"1.{Q}\na.心\nb.肝\nc.脾\nd.肺\ne.肾\n答案：B。",
        f"1.{Q}\n①心 ②肝 ③脾 ④肺 ⑤肾\n答案：②",
        f"1.{Q}\n(1)心\n(2)肝\n(3)脾\n(4)肺\n(5)肾\n答案：2",
        f"1.{Q}\n甲、心 乙、肝 丙、脾 丁、肺 戊、肾\n答案：乙",
        f"1.{Q}\n\ue001心 \ue002肝 \ue003脾 \ue004肺 \ue005肾\n答案：B",
        f"1.{Q} A.心 B.肝 C.脾 D.肺 E.肾 答案：B 解析：肝开窍于目。",
        f"1.{Q}A.心B.肝C.脾D.肺E.肾\n答案：B.肝",
        f"1.{Q}\nA.心 D.肺\nB.肝 E.肾\nC.脾\n答案：B",
        f"1.{Q}\n正確答案：B\n{OPTIONS}",
        f"1.{Q}（ B ）\n{OPTIONS}",
        f"1.{Q}__B__\n{OPTIONS}",
        f"1.{Q}\n{OPTIONS}\n答案解析：B。肝开窍于目。",
        f"1.{Q}\n单选题\n{OPTIONS}\n答案：B",
        f"1.{Q}\n{OPTIONS}\n答案部分\n1.\n【正确答案】B",
        f"1.{Q}\n{OPTIONS}\n答案与解析\n答案：B",
        f"1.{Q}（ b ）\n{OPTIONS}",
        f"第1题单选{Q}\nA.心 B肝 C脾 D肺 E肾\n正确：B\n------",
        f"题目 1（藏象）\n{Q}\nA、心 B、肝 C、脾 D、肺E、肾\n答案：B",
        f"1.{Q}\n【score:2分】\n【A】心\n【B】肝 【此项为本题正确答案】\n【C】脾\n【D】肺\n【E】肾",
        f"1.{Q}\nA.心\nB.肝(正确答案)。\nC.脾\nD.肺\nE.肾",
        f"1.{Q}\n{OPTIONS}\n考题解析:肝受血而能视,本题正确答案是B.",
        f"1.{Q} 参考答案:B A:心 B:肝 C:脾 D:肺 E:肾",
        f"##### 开窍于目的脏是\n{OPTIONS}\n答案：B",
        f"1.{Q} A.心 B.肝 C.脾 D.肺 E.肾 答案B",
        f"一、单选题(每题2分) 1.{Q}( B )\nA.心 B.肝 C.脾 D.肺 E.肾",
        f"一、A1\n1、{Q}\n{OPTIONS}\n一、A1\n1、\n【正确答案】 B",
        f"[B]1.{Q}\n{OPTIONS}",
        f"1. 1、{Q}\n{OPTIONS}\n答案：B",
        f"第1题\n题目：{Q}\n{OPTIONS}\n答案：第2项",
        f"1.{Q}\nA.心\nB.肝\nc.脾\nD.肺\nE.肾\n答案：B",
        f"1.{Q}\n{OPTIONS} 【\n答案】B",
        f"1.{Q}\n{OPTIONS} 正确答\n案：B",
        f"脏腑复习\n1.{Q}\n{OPTIONS}\n答案：B\n经络复习",
        f"（B）1.{Q}\n{OPTIONS}",
        f"1.{Q} [单选题] *\nA.心\nB.肝（答案）\nC.脾\nD.肺\nE.肾",
        f"1. 单选题（0.5分）：{Q}\n{OPTIONS}\n『正确答案』B",
        f"1.[2010年考题，A1型题，单选] {Q}\n（分数：2.00）\n{OPTIONS}\n查看答案\n答案：B",
        f"【题干】{Q}\n【选项】\n{OPTIONS}\n【答案】B",
        f"1.【单选题】{Q}（2分）\n{OPTIONS}\n答案：\nB",
        f"题干：{Q}\n{OPTIONS}\n你的答案：C\n正确答案：肝",
        f"1.{Q}\n{OPTIONS}\n1.【答案】B\n【解析】见上。",
        f"1.{Q}\n{OPTIONS}\n答案：B\n解析：\nA.心开窍于舌，错误\nB.肝开窍于目，正确\nC.脾开窍于口，错误",
        f"1.{Q}\nA.心B.C.D.\nB.肝\nC.脾\nD.肺\nE.肾\n答案：B",
        f"B 1.{Q}\n{OPTIONS}",
        f"__B__1.{Q}\n{OPTIONS}",
        f"1.{Q}\nA.心\nB.肝（正确答案）\nC.脾\nD.肺\nE.肾",
        f"1.{Q}\nA.心\n*B.肝\nC.脾\nD.肺\nE.肾",
        f"1.{Q}\nA.心\nB.肝 √\nC.脾\nD.肺\nE.肾\n答案：B",
        f"1.{Q}\n○ A.心\n○ B.肝\n● C.脾\n○ D.肺\n○ E.肾\n<答案>B",
        f"1.{Q}\nA.心；B.肝；C.脾；D.肺；E.肾。\n答　案：B",
        f"1.{Q}\nA - 心\nB - 肝\nC - 脾\nD - 肺\nE - 肾\n答案→B",
        f"1.{Q}\n{OPTIONS}\n解析：肝受血而能视，故选B。",
        f"1.{Q}\n{OPTIONS}\n易错答案：A\n答案：B A项开窍于舌",
        f"1.{Q}\n{OPTIONS}\n答案：A（更正为B）",
        f"1.{Q}\n{OPTIONS}\n答案：A\n更正：B",
        f"1.{Q}\n{OPTIONS}\n答案：A\n更正答案：B",
    ],
)
def test_one_item(text):
    assert read_text(text) == ([(Q, ORGANS, "B")], [])


@pytest.mark.parametrize("label", ["答案：", "参考答案\n1.【答案】"])
@pytest.mark.parametrize(
    "printed",
    [
        "A、B、C",
        "A,B和C",
        "A, B and C",
        "(A)(B)(C)",
        "A+B+C",
        "A.B.C",
        "A～C",
        "a b c",
        "A.心 B.肝 C.脾",
        "A（心）、B（肝）、C（脾）",
    ],
)
def test_a_list_of_answers_is_read_whole(label, printed):
    assert read_text(f"1.{Q}\n{OPTIONS}\n{label}{printed}") == ([(Q, ORGANS, "ABC")], [])


@pytest.mark.parametrize("printed", ["A、B、\nC", "AB\nC", "A.心\nB.肝\nC.脾"])
def test_a_list_of_answers_may_wrap(printed):
    assert read_text(f"1.{Q}\n{OPTIONS}\n答案：{printed}") == ([(Q, ORGANS, "ABC")], [])


@pytest.mark.parametrize(
    "numbers",
    [
        "一、 二、 三、",
        "第九题 第十题 第十一题",
        "（一） （二） （三）",
        "① ② ③",
        "III. IV. V.",
        "1.1 1.2 2.1",
        "3-1 3-2 3-3",
        "#1 #2 #3",
        "w1. w2. w3.",
        "1/50 2/50 3/50",
    ],
)
def test_other_numberings_leave_the_question(numbers):
    stems = ["藏血的是", "藏精的是", "统血的是"]
    items = (f"{number} {stem}\n{OPTIONS}\n答案：B" for number, stem in zip(numbers.split(), stems, strict=True))
    assert [item[0] for item in read_text("一、单选题\n" + "\n".join(items))[0]] == stems


def test_numbered_statements_are_not_questions():
    stem = "属于五脏的是\n①肝\n②胃"
    kept, _ = read_text(f"{stem}\n{OPTIONS}\n答案：B\n{stem}\n③肾\n{HERBS}\n答案：B")
    assert [item[0] for item in kept] == ["属于五脏的是①肝②胃", "属于五脏的是①肝②胃③肾"]


@pytest.mark.parametrize(
    ("stem", "options"),
    [
        ("缺乏后易致坏血病的是", ["维生素A", "维生素B、维生素D", "维生素C", "维生素E、K", "叶酸"]),
        ("B超提示A、B两处结节，首选", ["1.5g", "2~3g", "A型血", "0.9%盐水", "A和B"]),
        ("正确的组合是①补气②养血③滋阴④助阳", ["①②", "②③", "③④", "①④", "①③"]),
        ("抑制血管紧张素转换酶（ACE）的药物是", ["卡托普利", "氯沙坦", "硝苯地平", "呋塞米", "地高辛"]),
        ("关于肝的叙述，哪项不正确：", ["藏血", "主疏泄", "主筋", "主骨", "藏魂"]),
        ("63岁男性，服药2.5g后应", ["停药", "减量", "加量", "观察", "洗胃"]),
    ],
)
def test_text_that_looks_like_structure_stays_text(stem, options):
    listed = "\n".join(f"{letter}.{text}" for letter, text in zip("ABCDE", options, strict=True))
    kept, _ = read_text(f"1.{Q}\n{OPTIONS}\n答案：B\n2.{stem}\n{listed}\n答案：C")
    assert kept[1] == (stem, options, "C")


@pytest.mark.parametrize("header", ["（1～2题共用备选答案）", "【1-2】", "二、B1型题", ""])
@pytest.mark.parametrize(
    "answers",
    [
        ("\n答案：B", "\n答案：E"),
        ("", "\n答案：B,E"),
        ("", "\n答案:1.B;2.E 解题思路:略"),
        ("", "\n答案：B\n答案：E"),
        ("", "\n参考答案\n1.B 2.E"),
    ],
)
def test_shared_options(header, answers):
    kept, _ = read_text(f"{header}\n{OPTIONS}\n1.藏血的是{answers[0]}\n2.藏精的是{answers[1]}")
    assert kept == [("藏血的是", ORGANS, "B"), ("藏精的是", ORGANS, "E")]


@pytest.mark.parametrize(
    "header", ["（1～2题共用题干）\n", "【例题】(1~2题共用题干)\n", "案例：（一）", "【病例1】", ""]
)
def test_a_shared_case_ends_where_it_should(header):
    third = "患者，女，30岁。乏力自汗，首选"
    text = (
        f"{header}{CASE}\n1.其病位在\n{OPTIONS}\n答案：B\n2.治疗应首选\n{HERBS}\n答案：D\n3.{third}\n{HERBS}\n答案：B"
    )
    assert [item[0] for item in read_text(text)[0]] == [f"{CASE}\n其病位在", f"{CASE}\n治疗应首选", third]


def under_a_case(*stems):
    return "\n".join([CASE, *(f"{n}.{stem}\n{OPTIONS}\n答案：B" for n, stem in enumerate(stems, 1))])


def test_a_case_serves_every_question_until_the_next_case():
    text = under_a_case("其病位在", "与胀痛关系最密切的脏是")
    kept, reasons = read_text(f"{text}\n{text.replace('45岁', '60岁')}")
    assert [item[0].count("岁") for item in kept] == [1, 1, 1, 1]
    assert not reasons


def test_a_case_without_a_header_does_not_spread_to_other_questions():
    others = [Q, "在体合筋而其华在爪的脏是", "被称为将军之官的脏是"]
    assert [item[0] for item in read_text(under_a_case("其病位在", *others))[0]] == [f"{CASE}\n其病位在", *others]
    assert read_text(under_a_case("其病位在", Q))[1] == ["it is unclear whether the case above serves it"]


def test_a_header_inside_the_first_question_serves_the_others():
    text = f"1.(1～2题共用题干){CASE}其病位在\n{OPTIONS}\n答案：B\n2.治疗应首选\n{HERBS}\n答案：D"
    assert [item[0] for item in read_text(text)[0]] == [f"{CASE}其病位在", f"{CASE}\n治疗应首选"]


@pytest.mark.parametrize("answer", ["B", "答案：B\n肝受血而能视，所以与目的关系最为密切。"])
def test_what_a_paper_does_throughout_needs_no_label(answer):
    kept, reasons = read_text("\n".join(f"{number}.{Q}\n{OPTIONS}\n{answer}" for number in (1, 2, 3)))
    assert (kept, reasons) == ([(Q, ORGANS, "B")] * 3, [])


@pytest.mark.parametrize("number", ["第{}问 ", "问题{}：", "（{}）"])
def test_the_parts_of_a_numbered_case(number):
    text = f"7.{CASE}\n{number.format(1)}病位在\n{OPTIONS}\n答案：B\n{number.format(2)}宜选\n{HERBS}\n答案：D"
    assert [item[0] for item in read_text(text)[0]] == [f"{CASE}\n病位在", f"{CASE}\n宜选"]


@pytest.mark.parametrize("after", ["選自某年試題\n答案：B", "答案：B\n關鍵判斷：肝受血而能視，與目相關"])
def test_what_recurs_in_every_item_is_the_papers_form(after):
    assert read_text("\n".join(f"{n}.{Q}\n{OPTIONS}\n{after}" for n in (1, 2, 3))) == ([(Q, ORGANS, "B")] * 3, [])


def test_an_answered_question_does_not_take_the_next_groups_options():
    text = f"1.补气的是\n答案：A\n{OPTIONS}\n2.藏血的是\n答案：B\n3.藏精的是\n答案：E"
    assert read_text(text) == ([("藏血的是", ORGANS, "B"), ("藏精的是", ORGANS, "E")], ["it has no options"])


@pytest.mark.parametrize("end", ["不正\n确：", "如何分\n析："])
def test_the_wrapped_end_of_a_question_is_no_label(end):
    assert read_text(f"1.肝主疏泄之说{end}\n{OPTIONS}\n答案：B")[0][0][0] == "肝主疏泄之说" + end.replace("\n", "")


def test_points_leave_the_question_only_where_most_have_them():
    def stems(*printed):
        return [item[0] for item in read_text("\n".join(f"{stem}\n{OPTIONS}\n答案：B" for stem in printed))[0]]

    assert stems(*[f"{Q}0.5分"] * 3) == [Q] * 3
    assert stems(Q, Q, "何脏的脉深3分")[2] == "何脏的脉深3分"


def test_a_paper_in_one_line():
    line = "".join(f"{n}.{Q}A.心B.肝C.脾D.肺E.肾答案:B解析:肝受血而能视。" for n in (1, 2, 3))
    assert read_text(f"模拟题(每题1分){line}") == ([(Q, ORGANS, "B")] * 3, [])


def test_a_chapter_title_is_no_end_of_an_option():
    assert read_text(f"1.{Q}(B)\n{OPTIONS}\n五行学说\n1.{Q}(B)\n{OPTIONS}") == ([(Q, ORGANS, "B")] * 2, [])


def test_a_question_may_start_inside_a_line():
    text = f"1.{Q}（B）\n{OPTIONS} 2.补气的是（A）\n{HERBS}\n3.藏精的是（E）\n{OPTIONS}"
    assert [(item[0], item[1][-1]) for item in read_text(text)[0]] == [
        (Q, "肾"),
        ("补气的是", "甘草"),
        ("藏精的是", "肾"),
    ]


def test_stacked_answers_leave_room_for_a_missing_question():
    text = f"1.{Q}\n{OPTIONS}\n答案：B\n【2-3】\n{HERBS}\n3.补血的是\n答案：A\n答案：D"
    held = records_of(text)[-1]
    assert (held.answer, bool(held.doubts)) == ("D", True)


def test_sub_questions_and_following_on():
    text = (
        f"1.{CASE}\n(1)病位在\n{OPTIONS}\n答案：B\n(2)宜选\n{HERBS}\n答案：D\n2.{Q}\n"
        f"{OPTIONS}\n答案：B\n3.承上題，其华在爪的是\n{OPTIONS}\n答案：B"
    )
    assert [item[0] for item in read_text(text)[0]] == [f"{CASE}\n病位在", f"{CASE}\n宜选", Q, f"{Q}\n其华在爪的是"]


def test_letters_after_every_question_and_a_numbered_group():
    assert read_text(f"1.藏血的是 B\n{OPTIONS}\n2.藏精的是 E\n{OPTIONS}") == read_text(
        f"5.{OPTIONS}\n(1)藏血的是\n答案：B\n(2)藏精的是\n答案：E"
    )
    assert len(read_text(f"1.分析：{Q}\n{OPTIONS}\n答案：B\n2.若第1题改为耳，则是\n{OPTIONS}\n答案：E")[0]) == 2


def test_an_unnumbered_question_after_an_explanation():
    kept, _ = read_text(f"{Q}\n{OPTIONS}\n答案：B\n解析：肝受血而能视。\n故与目相关。\n补气升阳的是\n{HERBS}\n答案：B")
    assert [item[0] for item in kept] == [Q, "补气升阳的是"]


def test_explanation_and_difficulty():
    text = f"1.{Q}\n{OPTIONS}\n答案：B\n解析：理由有二：\n1.肝藏血\n2.目为肝窍\n难度：易\n2.补气的是\n{HERBS}\n答案：A"
    first, _ = records_of(text)
    assert (first.explanation, first.difficulty) == ("理由有二：1.肝藏血2.目为肝窍", "易")


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (f"1.{Q}\n{OPTIONS}", "no answer"),
        (f"1.{Q}\n{OPTIONS}\n更多资料请关注我们\n答案：B", "left over"),
        (f"1.{Q}\n{OPTIONS}\n答案：B\nC", "left over"),
        (f"1.{Q}\n{OPTIONS}\n答案：B\n我觉得不对，再查一查。", "left over"),
        (f"1.{Q}\nA.心\n关注我们\nB.肝\nC.脾\nD.肺\nE.肾\n答案：B", "may be something else"),
        (f"1.{Q}\n{OPTIONS}医学全在线\n答案：B", "advertisement"),
        (f"1.{Q}[t1.gif]\n{OPTIONS}\n答案：B", "picture"),
        (f"中医基础理论期末复习题\n1.开窍于目\n中医基础理论期末复习题\n的脏是\n{OPTIONS}\n答案：B", "running header"),
        (f"(1-2题共用题干)患者，男，45岁，胁肋胀痛，\n1.其病位在\n{OPTIONS}\n答案：B", "not all of it"),
        (f"1.如图所示，{Q}\n{OPTIONS}\n答案：B", "picture"),
        *(
            (f"1.{asked}\n{HERBS}\n答案：A", "needs a case")
            for asked in ("该患者应首选", "首选方为", "此时宜加用", "治疗的代表方剂是", "辨证属眩晕之")
        ),
        (f"1.开\ufffd于目的脏是\n{OPTIONS}\n答案：B", "unreadable"),
        (f"1.{Q}\nA.心\nB.肝\nC.肝\nD.肺\nE.肾\n答案：B", "under two letters"),
        (f"1.{Q}\n{OPTIONS}\n答案：B\n解析：故选C。", "disputes"),
        (f"1.{Q}\n{OPTIONS}\n答案：B\n备注：本题答案有争议", "disputes"),
        (f"1.{Q}\nA.心\nB.肝\nC.脾\nD.肺\n答案：B", "4 options"),
        (f"1.{Q}\nA.心\nD.肝\nC.脾\nD.肺\nE.肾\n答案：D", "option"),
        (f"1.{Q}\n{OPTIONS}\n答案：B或C", "cannot be read"),
        (f"1.{Q}\n{OPTIONS}\n答案：B、C均可", "cannot be read"),
        (f"1.{Q}\n{OPTIONS}\n答案：B（有争议）", "disputes"),
        (f"1.{Q}\n{OPTIONS}\n答案：B A、C、D 均错", "cannot be read"),
        (f"1.{Q}\n{OPTIONS}\n答案：B，A项错误", "cannot be read"),
        (f"1.{Q}\n{OPTIONS}\n答案：A.肝", "cannot be read"),
        (f"1.{Q}\n{OPTIONS} √\n答案：B", "two different"),
        (f"【1-2】\n{OPTIONS} √\n1.藏血的是\n2.藏精的是", "no answer"),
        (f"1.{Q}\n{OPTIONS}\n答案：F", "not among"),
        (f"1.{Q}（ A ）\n{OPTIONS}\n答案：B", "two different"),
        (f"1.{Q}\n{OPTIONS}\n答案：2", "cannot be read"),
        (f"【1-3】\n{OPTIONS}\n1.藏血的是\n2.藏精的是\n3.统血的是\n答案：B,E", "does not fit the group"),
        (f"答案：B\n1.{Q}\n{OPTIONS}\n答案：A\n2.补气的是\n{HERBS}", "above their questions"),
    ],
)
def test_doubt_is_held_or_rejected_with_its_reason(text, reason):
    kept, reasons = read_text(text)
    assert not kept
    assert reason in reasons[0]


@pytest.mark.parametrize(
    "asked", ["中医治疗原则包括", "下列属于治疗方法的是", "治疗消渴的代表方是", "辨证为阴虚的依据是"]
)
def test_a_short_question_of_theory_needs_no_case(asked):
    kept, reasons = read_text(f"1.{asked}\n{HERBS}\n答案：A")
    assert (len(kept), reasons) == (1, [])
