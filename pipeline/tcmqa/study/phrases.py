"""The app's words, in Traditional Chinese, Simplified Chinese and English. Items stay as their source prints them."""

from tcmqa.core.text.normal_forms import simplify
from tcmqa.study.domains import DOMAINS

LANGUAGES = {"zh-Hant": "繁體", "zh-Hans": "简体", "en": "English"}

_WORDS = {
    "title": ("中醫題目作答", "中医题目作答", "TCM question study"),
    "code": ("邀請碼", "邀请码", "Invitation code"),
    "code_help": (
        "請開啟您收到的邀請連結，或在此貼上。",
        "请打开您收到的邀请链接，或在此粘贴。",
        "Open the link that you were sent, or paste it here.",
    ),
    "sign_in": ("登入", "登录", "Sign in"),
    "sign_out": ("登出", "退出", "Sign out"),
    "wrong_code": ("邀請碼不正確或已失效。", "邀请码不正确或已失效。", "This code is wrong or no longer valid."),
    "too_many": (
        "嘗試次數過多，請十分鐘後再試。",
        "尝试次数过多，请十分钟后再试。",
        "Too many attempts. Try again in ten minutes.",
    ),
    "expired": (
        "此頁面已過期，未儲存任何內容。",
        "此页面已过期，未保存任何内容。",
        "This page has expired, and nothing was saved.",
    ),
    "not_yours": ("這一題不在您的題組中。", "这一题不在您的题组中。", "This item is not in your block."),
    "no_such_page": ("找不到這個頁面。", "找不到这个页面。", "There is no such page."),
    "unreadable": (
        "無法讀取送出的內容，未儲存任何內容。",
        "无法读取提交的内容，未保存任何内容。",
        "What was sent could not be read, and nothing was saved.",
    ),
    "failed": (
        "伺服器發生問題，請稍後再試。",
        "服务器出现问题，请稍后再试。",
        "The server has a problem. Please try again in a moment.",
    ),
    "go_on": ("繼續作答", "继续作答", "Continue"),
    "position": ("第 {} / {} 題", "第 {} / {} 题", "Item {} of {}"),
    "single": ("單選：一個正確答案", "单选：一个正确答案", "One option is correct"),
    "multi": ("複選：多個正確答案", "多选：多个正确答案", "Several options are correct"),
    "domains": ("所屬領域（一至三項）", "所属领域（一至三项）", "Domains (one to three)"),
    "domains_help": (
        "內科含婦科、兒科、神志病；外科含皮膚科、傷科。",
        "内科含妇科、儿科、神志病；外科含皮肤科、伤科。",
        "Internal includes gynaecology, paediatrics and mental illness; External, dermatology and traumatology.",
    ),
    "most_domains": (
        "最多選三個領域，請先取消一個。",
        "最多选三个领域，请先取消一个。",
        "Three domains at most. Untick one first.",
    ),
    "difficulty": ("難度（1 最易，5 最難）", "难度（1 最易，5 最难）", "Difficulty (1 easiest, 5 hardest)"),
    "lacks_answer": ("請選擇答案。", "请选择答案。", "Choose an answer."),
    "lacks_domains": ("請選擇一至三個領域。", "请选择一至三个领域。", "Choose one to three domains."),
    "lacks_difficulty": ("請選擇難度。", "请选择难度。", "Choose a difficulty."),
    "submit": ("送出，下一題", "提交，下一题", "Submit and go on"),
    "submit_report": ("送出並報錯", "提交并报错", "Submit with the report"),
    "pause": ("暫停一下", "暂停一下", "Pause"),
    "paused": (
        "已暫停，計時已停止。可隨時在任何裝置上回來。",
        "已暂停，计时已停止。可随时在任何设备上回来。",
        "Paused, and the clock has stopped. Come back at any time, on any device.",
    ),
    "flag": ("問題報錯", "问题报错", "Report a problem"),
    "flag_reason": ("原因（可不填，無須作答）", "原因（可不填，无须作答）", "Reason (optional; no answer is needed)"),
    "flag_help": (
        "此處填有文字時，按「送出」也會報錯。",
        "此处填有文字时，按“提交”也会报错。",
        "With text here, Submit reports the problem too.",
    ),
    "flag_send": ("報錯，下一題", "报错，下一题", "Report and go on"),
    "already": (
        "上一題先前已送出，保留第一次的作答。",
        "上一题先前已提交，保留第一次的作答。",
        "That item was already submitted; your first response stands.",
    ),
    "offline": (
        "連線中斷，內容仍保留。請再按一次。",
        "连接中断，内容仍保留。请再按一次。",
        "No connection. What you entered is kept; please press again.",
    ),
    "done": ("全部完成，謝謝您！", "全部完成，谢谢您！", "All done. Thank you!"),
    "keys": (
        "鍵盤：A–E 答案 · Q–Z 領域 · 1–5 難度 · Enter 送出 · Esc 暫停",
        "键盘：A–E 答案 · Q–Z 领域 · 1–5 难度 · Enter 提交 · Esc 暂停",
        "Keys: A–E answer · Q–Z domains · 1–5 difficulty · Enter submits · Esc pauses",
    ),
}


def words(language: str) -> dict[str, str]:
    at = list(LANGUAGES).index(language)
    domains = {domain: (domain, simplify(domain), english)[at] for domain, english in DOMAINS.items()}
    return {name: texts[at] for name, texts in _WORDS.items()} | domains


def choose_language(chosen: str | None, accepted: str) -> str:
    if chosen in LANGUAGES:
        return str(chosen)
    preferred = accepted.partition(",")[0].lower()
    if not preferred.startswith("zh"):
        return "en" if preferred else "zh-Hant"
    return "zh-Hant" if any(tag in preferred for tag in ("hant", "tw", "hk", "mo")) else "zh-Hans"
