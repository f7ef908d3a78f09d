"""Assemble tokens into items."""

import re

from tcmqa.core.text.letters import LETTERS
from tcmqa.core.text.normal_forms import join_wrapped
from tcmqa.extraction import patterns
from tcmqa.extraction.answer_text import continuation
from tcmqa.extraction.draft import Draft, KeyEntry, Reading
from tcmqa.extraction.layout import prose
from tcmqa.extraction.layout.answers import attach_answer
from tcmqa.extraction.layout.shared_parts import Shared, leans_on_case, questions_until_one_lacks_options
from tcmqa.extraction.layout.token import Kind, Token, following, kind_at
from tcmqa.readers.pages import Line

_STRAY_OPTION = re.compile(r"\(?[A-J][.、)]")
_SHORTEST_WRAPPED = 12  # characters; a line under a shorter option is something else
_ITEM_PARTS = (Kind.ANSWER, Kind.EXPLANATION, Kind.DIFFICULTY, Kind.NOTE, Kind.KEY)


def assemble(tokens: list[Token], lines: list[Line]) -> Reading:
    return _Assembly(tokens, lines).run()


class _Assembly:
    """Each handler gets a token with the plain lines under it, and returns the lines that it does not take."""

    def __init__(self, tokens: list[Token], lines: list[Line]) -> None:
        self.tokens, self.lines = tokens, lines
        self.reading = Reading([], [], {})
        self.current: Draft | None = None
        self.explained: list[Draft] | list[KeyEntry] = []  # whose an explanation would be
        self.case: Shared | None = None
        self.shared: Shared | None = None
        self.header: Token | None = None  # of a group whose options are still to come
        self.section = 0
        self.section_kind: str | None = None
        self.unowned_answer = False
        self.position = self.after = 0
        self.is_numbered = sum(token.kind is Kind.NUMBER for token in tokens) >= 0.5 * sum(
            token.kind is Kind.OPTIONS for token in tokens
        )

    def run(self) -> Reading:
        handlers = {
            Kind.NUMBER: self._number,
            Kind.OPTIONS: self._options,
            Kind.ANSWER: self._answer,
            Kind.EXPLANATION: self._explanation,
            Kind.NOTE: self._explanation,
            Kind.DIFFICULTY: self._difficulty,
            Kind.SECTION: self._section,
            Kind.KEY_HEADING: self._section,
            Kind.GROUP: self._group,
            Kind.KEY: self._key,
        }
        self.after = following(self.tokens, -1)
        self._place(self.tokens[: self.after], after_explanation=False)
        while self.after < len(self.tokens):
            self.position, self.after = self.after, following(self.tokens, self.after)
            token = self.tokens[self.position]
            if rest := handlers[token.kind](token, self.tokens[self.position + 1 : self.after]):
                self._place(rest, after_explanation=False)
        self._end_section()
        return self.reading

    @property
    def next_kind(self) -> Kind | None:
        return kind_at(self.tokens, self.after)

    def _options_are_shared(self) -> bool:
        """Whether the next options are followed by a question that has none."""
        return questions_until_one_lacks_options(self.tokens, self.after) == 0

    def _stem_is_due(self) -> bool:
        """Whether the next token needs a question that has no number."""
        if self.next_kind is Kind.OPTIONS:
            is_open = self.current is not None and not self.current.options
            is_shared = self.header or self._options_are_shared()
            return not is_open and not is_shared and not (self.is_numbered and self.shared and self.shared.members)
        if self.next_kind is not Kind.ANSWER or self.tokens[self.after].weak:
            return False
        is_free = self.current is None or self.current.answer is not None
        options_follow = kind_at(self.tokens, self.after + 1) is Kind.OPTIONS
        return is_free and (options_follow or (self.shared is not None and not self.is_numbered))

    def _place(self, rest: list[Token], after_explanation: bool) -> None:
        """Lines that continue nothing: a question without a number, a case without a header, or left over."""
        if sum(bool(_STRAY_OPTION.match(token.folded)) for token in rest) >= 2:
            self._leave_shared()  # an unreadable list of options has replaced it
        if rest and self._stem_is_due():
            stem = rest[prose.trailing_stem(rest, self.lines, after_explanation) :]
            self._begin(stem[0], prose.text_of(stem), stem)
        elif rest and self.next_kind is Kind.NUMBER:
            case = rest[prose.trailing_case(rest, self.lines) :]
            leads_in = self.shared and not self.shared.members and prose.is_sentence(rest)
            if case or leads_in or (rest[-1].folded[-1] == "。" and self.shared and not self.shared.members):
                self._open_case(case or rest, is_announced=self.section_kind == "case" or not case)

    def _open_case(self, tokens: list[Token], is_announced: bool, numbers: range | None = None) -> None:
        text = prose.text_of(tokens)
        opening = patterns.CASE_OPENING.match(tokens[0].folded_text)
        lines = [token.line for token in tokens]
        self.case = Shared(lines, text[opening.end() if opening else 0 :], numbers=numbers, is_announced=is_announced)

    def _begin(self, token: Token, stem: str, parts: list[Token]) -> None:
        draft = Draft(
            token.line, stem, [part.line for part in parts], token.number if token.kind is Kind.NUMBER else None
        )
        draft.section, draft.section_kind = self.section, self.section_kind
        if self.shared and not self.shared.covers(draft, token.style):
            self._leave_shared()
        if self.case and not self.case.covers(draft, token.style):
            self.case = None
        if self.case:
            self.case.members.append(draft)
            draft.case, draft.lines = self.case.text, self.case.lines + draft.lines
            draft.number = None if self.case.child_style else draft.number
        self.reading.drafts.append(draft)
        self.current, self.explained = draft, [draft]
        if self.shared and not self._next_options_are_its_own(self.shared, draft):
            self._share(self.shared, draft)

    def _share(self, shared: Shared, draft: Draft) -> None:
        shared.members.append(draft)
        draft.options, draft.lines = list(shared.options), draft.lines + shared.lines
        if shared.problem:
            draft.doubt(shared.problem)

    def _next_options_are_its_own(self, shared: Shared, draft: Draft) -> bool:
        if self.next_kind is not Kind.OPTIONS or shared.awaits_members:
            return False
        distance = questions_until_one_lacks_options(self.tokens, self.after)
        if distance and not shared.is_announced:
            draft.doubt("it is unclear whether its options are those above it or those below")
        return distance is None or (distance > 0 and not shared.is_announced)

    def _leave_shared(self) -> None:
        if self.shared and len(self.shared.members) == 1 and not self.shared.is_announced:
            self.shared.members[0].doubt("its options are printed above it, but nothing says that they are shared")
        self.shared = None

    def _number(self, token: Token, tail: list[Token]) -> list[Token]:
        taken = len(tail)
        if self.next_kind not in (Kind.OPTIONS, Kind.NUMBER, *_ITEM_PARTS) or (
            self.shared and self.next_kind is Kind.NUMBER
        ):
            taken = prose.wrapped_lines(token.line, tail, self.lines) if self.shared else taken
            taken = taken if self.lines[token.line].fill else min(len(tail), prose.trailing_case(tail, self.lines))
        parts = [token, *tail[:taken]]
        child = self.tokens[self.after] if self.next_kind is Kind.NUMBER else None
        if child and child.number == 1 and child.style != token.style and token.style == "plain" and not self.shared:
            self._open_case(parts, is_announced=True)
            assert self.case
            self.case.child_style, self.current = child.style, None
        elif not token.text and not taken and self.next_kind is Kind.OPTIONS and self._options_are_shared():
            self._leave_shared()  # the number is a whole group's
            self.current = None
        else:
            self._begin(token, prose.text_of(parts), parts)
        return tail[taken:]

    def _options(self, token: Token, tail: list[Token]) -> list[Token]:
        assert token.options and token.lines
        owner = self.current if self.current and not self.current.options else None
        taken = prose.wrapped_lines(token.lines[-1], tail, self.lines)
        last_length = len("".join(token.options[-1].parts).strip())
        is_before_answer = owner and owner.answer is None and self.next_kind in _ITEM_PARTS
        if not last_length and tail:  # its marker stands on a line of its own
            taken = 1 + prose.wrapped_lines(tail[0].line, tail[1:], self.lines)
        elif is_before_answer and last_length >= _SHORTEST_WRAPPED and len(tail) <= 3:
            taken = len(tail)
        elif taken == len(tail) and not self.is_numbered and self.next_kind in (Kind.OPTIONS, Kind.ANSWER):
            taken = max(taken - 1, 0)  # the next question needs a line
        token.options[-1].parts += [part.printed for part in tail[:taken]]
        lines = token.lines + [part.line for part in tail[:taken]]
        ranks = [option.rank for option in token.options]
        texts = [join_wrapped(option.parts) for option in sorted(token.options, key=lambda option: option.rank)]
        problem = None
        if sorted(ranks) != list(range(len(ranks))):
            problem = f"its options are labelled {', '.join(LETTERS[rank] for rank in ranks)}"
        header, self.header = self.header, None
        if owner and not (header and header.style == "options"):
            self._leave_shared()
            owner.options, owner.lettered = texts, token.style == "lettered"
            owner.lines += lines
            if problem:
                owner.doubt(problem)
            return tail[taken:]
        if self.shared and self.shared.awaits_members and not header:
            return tail[taken:]  # an explanation going through the options
        self._leave_shared()
        if self.case and self.case.members and not self.case.awaits_members:
            self.case = None
        announced = header is not None or self.section_kind == "shared"
        self.shared = Shared(lines, options=texts, problem=problem, numbers=_numbers(header), is_announced=announced)
        for draft in self.reading.drafts[-20:] if header else []:  # a group's questions may come before its options
            if draft.start > header.line and not draft.options:  # type: ignore[union-attr]
                self._share(self.shared, draft)
        self.current = self.shared.members[-1] if self.shared.members else None
        return tail[taken:]

    def _answer(self, token: Token, tail: list[Token]) -> list[Token]:
        draft = self.current
        if draft is None:
            self.unowned_answer |= self.next_kind is Kind.NUMBER
            return tail
        is_restated = token.weak or self.lines[token.line].text != token.printed
        if draft.answer and (draft.explanation or token.weak) and is_restated:
            token.offset = 0 if draft.explanation else token.offset
            return self._explanation(token, tail)
        waiting = [draft]
        for group in (self.shared, self.case):
            members = group.members if group else []
            if len(members) > 1 and members[-1] is draft and all(member.answer is None for member in members):
                waiting = members
        free = tail[:-1] if tail and self._stem_is_due() else tail
        more = continuation(token.folded_text, [part.printed for part in free])
        said = attach_answer(_joined(token, tail[:more]), waiting)
        if self.shared and self.shared.members == [draft] and re.match(r"[A-J],\s?[A-J]", token.folded_text):
            draft.doubt("its answer line seems to serve several questions, but only one was found")
        tail = tail[more:]
        self.explained = waiting
        if len(said) > 3 and said not in draft.options and len(waiting) == 1:
            draft.explanation.append(said)
        taken = prose.wrapped_lines(token.line, tail, self.lines) if said and not self._stem_is_due() else 0
        draft.explanation += [part.printed for part in tail[:taken]]
        draft.note_lines += [part.line for part in tail[:taken]]
        return tail[taken:]

    def _explanation(self, token: Token, tail: list[Token]) -> list[Token]:
        taken = len(tail)
        if self._stem_is_due() and (
            not self.is_numbered or kind_at(self.tokens, following(self.tokens, self.after)) is Kind.ANSWER
        ):
            whole = [token, *tail]
            taken = max(prose.trailing_stem(whole, self.lines, after_explanation=True) - 1, 0)
            if tail[taken:]:
                self._note(token, tail[:taken])
                self._begin(tail[taken], prose.text_of(tail[taken:]), tail[taken:])
                return []
        elif self.next_kind is Kind.NUMBER and leans_on_case(self.tokens[self.after].text):
            start = prose.trailing_case([token, *tail], self.lines) - 1
            is_new_patient = 0 <= start < len(tail) and re.search(r"\d\s?岁", tail[start].folded[:20])
            taken = start if is_new_patient and not (self.case and self.case.awaits_members) else taken
        elif token.kind is Kind.NOTE:
            taken = prose.wrapped_lines(token.line, tail, self.lines)
        self._note(token, tail[:taken])
        return tail[taken:]

    def _note(self, token: Token, tail: list[Token]) -> None:
        owners: list[Draft] | list[KeyEntry] = self.explained
        if token.number is not None and token.last is not None and token.kind is Kind.EXPLANATION:
            named = range(token.number, token.last + 1)
            owners = [entry for entry in self.reading.keys[-len(named) :] if entry.number in named] or owners
        for owner in owners if token.kind is not Kind.NOTE else []:
            owner.explanation += [token.text, *(part.printed for part in tail)]
            if isinstance(owner, Draft):
                owner.note_lines += [part.line for part in (token, *tail)]
        if owners or token.kind is Kind.NOTE:
            role = "note" if token.kind is Kind.NOTE else "explanation"
            self.reading.aside |= dict.fromkeys((part.line for part in (token, *tail)), role)

    def _difficulty(self, token: Token, tail: list[Token]) -> list[Token]:
        if self.current:
            self.current.difficulty = token.text.rstrip("。;；") or None
            self.current.note_lines.append(token.line)
        return tail

    def _section(self, token: Token, tail: list[Token]) -> list[Token]:
        self._end_section()
        self.section, self.section_kind = self.section + 1, token.style
        taken = prose.wrapped_lines(token.line, tail, self.lines)
        while taken < len(tail) and patterns.INSTRUCTION.search(tail[taken].folded):
            taken += 1 + prose.wrapped_lines(tail[taken].line, tail[taken + 1 :], self.lines)
        self.reading.aside |= dict.fromkeys((part.line for part in (token, *tail[:taken])), "heading")
        return tail[taken:]

    def _end_section(self) -> None:
        if self.unowned_answer and self.current and self.current.answer is None:
            for draft in self.reading.drafts:
                if draft.section == self.section:
                    draft.doubt("answers seem to be printed above their questions, so it is unclear whose each is")
        self._leave_shared()
        self.current, self.case, self.header, self.explained, self.unowned_answer = None, None, None, [], False

    def _group(self, token: Token, tail: list[Token]) -> list[Token]:
        self._leave_shared()
        self.current, self.case, self.explained = None, None, []
        self.reading.aside[token.line] = "heading"
        parts = [part for part in (token, *tail) if part.text]
        shares_options = token.style == "options" or (token.style is None and self.next_kind is Kind.OPTIONS)
        self.header = token if shares_options else None
        rest: list[Token] = []
        if not shares_options and self.next_kind is Kind.OPTIONS and len(parts) > 1:  # the first question has no number
            start = max(len(parts) - len(prose.paragraphs(parts, self.lines)[-1]), 1)
            parts, rest = parts[:start], parts[start:]
        if parts and not (shares_options and patterns.INSTRUCTION.search(parts[0].folded_text)):
            self._open_case(parts, is_announced=True, numbers=_numbers(token))
        return rest

    def _key(self, token: Token, tail: list[Token]) -> list[Token]:
        assert token.entries is not None and token.lines
        self.reading.keys += token.entries
        self.reading.aside |= dict.fromkeys(token.lines, "answer key")
        self.explained = token.entries if len(token.entries) <= 4 else token.entries[-1:]
        if self.current and not self.current.options and self.next_kind is not Kind.OPTIONS:
            self.current = None
        return tail


def _joined(answer: Token, more: list[Token]) -> Token:
    for part in more:
        gap = "" if re.fullmatch(r"[A-J\s,、。]+", part.folded) else " "
        answer.printed, answer.folded = answer.printed + gap + part.printed, answer.folded + gap + part.folded
        answer.lines = [*(answer.lines or []), part.line]
    return answer


def _numbers(header: Token | None) -> range | None:
    if header is None or header.number is None or header.last is None:
        return None
    return range(header.number, header.last + 1) or None
