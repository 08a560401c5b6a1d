"""Names that their surroundings give away: a title, a field label, a greeting or a bank's payment code."""

from collections.abc import Iterator

import regex

from anonymise.dictionaries import is_common_word
from anonymise.folding import WORD, key
from anonymise.spans import Kind, Span
from anonymise.vocabulary import Vocabulary, is_never_a_name, is_particle
from anonymise.word_lists import (
    any_of,
    country_words,
    everyday_words,
    is_english_given_name,
    is_given_name,
    is_known_name,
    listed,
)

_TITLE = any_of("male titles", "female titles", "other titles")
EUROPEAN_TITLE = any_of("european male titles", "european female titles", "european other titles")
_PERSON = (
    r"(?:(?:first|last|given|family|middle|maiden|full|father'?s?|mother'?s?|spouse|employee|customer|client|patient|staff"
    r"|account|contact|holder|tenant|applicant)[ _]?name|surname|forename|(?<![\p{L}_] ?)name|employee|patient|payee"
    r"|beneficiary|(?:account|card|policy) ?holder|cashier|salesperson|attn|attention|next of kin|witness"
    r"|(?:signed|served|prepared|approved|reviewed) by"
    rf"|{any_of('european name labels', 'european roles')})"
)
_AFTER_TITLE = regex.compile(rf"\b(?:(?:{_TITLE}|MRS?|MISS|DR|mrs?)(?:\. ?| )|(?:ms|dr|MS)\. ){{1,3}}")
_AFTER_OTHER_TITLE = regex.compile(
    rf"\b(?:(?:(?i:{EUROPEAN_TITLE})|Dr|Prof|[Мг]-(?:н|ж)[аеу]?)(?:\. ?| )"
    rf"|(?<!\p{{Lu}}[\p{{L}}.-]* )(?:M|MM|Me)\. ){{1,3}}"
)
_GRAMMAR_SURNAME = regex.compile(
    rf"\b(?:Mrs?|Ms|Dr)\.? (?P<name>{any_of('grammar surnames')})(?!['-]?\p{{L}})(?: \p{{Lu}}\p{{Ll}}+){{0,2}}"
)
_ARTICLE_OF_A_ROLE = regex.compile(rf"L[ae] (?i:{any_of('european roles')})\b")  # as in Monsieur Le Président
_AFTER_LABEL = regex.compile(
    rf"(?i:(?<!\p{{L}}){_PERSON})[\"*]{{0,2}}[ \n]?[:=|\t][ \t\"*]{{0,24}}(?:(?<=\n:)\n)?(?!{_TITLE}\b)"
    r"|(?i:\b(?:my|his|her|your|whose) (?:\w{4,6} )?name(?: is| was|'s|\?)|\bname on the account is) |/s/ ?"
)
_AFTER_HINT = regex.compile(
    r"(?i:\b(?:dear|hi|hello|thanks|named|called|call me|i am|i'm|says|said|c/o|regards|sincerely|cheers"
    r"|(?:posted|written|sent) by)),?\s{1,2}"
    r"|(?<!\S)@|\b(?i:ask|tell|ping|remind|cc|e-?mail|call|thank|(?:talk|spoke|speak|check|met) (?:to|with)) (?=\p{Lu})"
)
# In a message without capitals, only the words around it tell mark from a mark.
_SPOKEN_TO = regex.compile(
    r"\b(?:(?:talk(?:ed|ing)?|spoke|speak(?:ing)?|check(?:ed)?|met|meet(?:ing)?) (?:to|with)|ask(?:ed)?|tell|told) "
    r"(?P<name>[a-z]{3,12})\b(?![-'@.]\w)"
    r"(?= (?:and|about|to|if|that|he|she|on|at|for|today|yesterday|tomorrow)\b|[,.?!]|$)"
)
_SUBJECT = regex.compile(
    r"(?m)(?:^|[,.?!] |\b(?:think|know|if|when|but|so|because|maybe) )(?P<name>[a-z]{3,12})"
    r"(?: and (?:i|(?P<name>[a-z]{3,12})))? "
    r"(?:is|was|are|were|has|have|had|will|would|said|says|told|asked|called|wants?|needs?|thinks?)\b"
)
_GREETING = rf"(?:dear|hi|hello|hey|hiya|good (?:morning|afternoon|evening)|morning|{any_of('european greetings')})"
_CLOSING = (
    r"(?:regards|sincerely|faithfully|truly|yours|cheers|thanks|thank you|thanx|thx|tks|ta|best|wishes|love|rgds|br"
    rf"|take care|talk soon|(?:to|see) you(?: later| soon| then)?|bye|in touch|good luck"
    rf"|{any_of('european closings')})"
)
# A name that opens a message, or that stands alone under its last words.
_AFTER_GREETING = regex.compile(
    rf"(?im)^[> ]*{_GREETING},? (?=(?:[\p{{L}}'.-]++ ?){{1,3}}(?:[,!:;–—-]|(?<=[.-] ?)|$))"
    r"|(?-i:^(?=\p{Lu}\p{Ll}+(?:,| ?-{1,2}) *\n\s*(?:I |\p{L}+ \p{Ll})))"
    r"|\A\s*(?=\p{L}+(?: \p{L}+)? ?(?:[,:]|-{1,2}|[–—]) *\n\s*\p{L}.*\p{Ll} \p{Ll})"
)
_AFTER_CLOSING = regex.compile(
    rf"(?im)(?:\b{_CLOSING}(?: again| a lot| so much)?(?:[,.!]* *\n\s*|, )[-~ ]*|^(?:-- ?\n|[-~]))"
    r"(?=(?:[\p{L}'.-]++ ?){1,4}$)"
)
# A signature that goes on, along its line, to a post or a firm.
_LONG_SIGNATURE = regex.compile(
    rf"\b(?i:{_CLOSING}),\s+(?P<name>(?P<word>\p{{Lu}}\p{{Ll}}+) (?P<word>\p{{Lu}}[\p{{L}}'-]+))(?:,| \||) \p{{Lu}}"
)
# Initials that sign a message: after its closing, or on a line of their own after its last sentence.
_SIGNED = regex.compile(
    rf"(?m)(?:\b(?P<closing>(?i:{_CLOSING}))(?:[,.!]* *\n\s*|, )|\p{{Ll}}[.?!] *\n\s*)[-~ ]*"
    r"(?P<initials>[A-Za-z]{2,3}) *$(?!\n\w{1,3}$)"
)
_SIGNATURE = regex.compile(r"(?m)[\p{Ll})][.?!,]+ *\n\s*(?P<name>\p{L}\p{Ll}{2,20})(?=\.? *$)")
_PERSONAL = regex.compile(r"\b(?:I|[Ww]e|[Pp]lease|me|[Aa]ttached)\b")
_FULL_NAME = regex.compile(r"\s*(?P<given>\p{Lu})\p{Ll}+ (?:\p{Lu}\.? )?(?P<family>\p{Lu})\p{Ll}")
_AFTER_HEADER = regex.compile(
    r"(?im)(?:^[> ]*(?:from|to|cc|bcc|reply-to|sender|von|an|de|à|para|van|aan|от|кому): *\"?"
    r"|\G(?!\A)[^\n;,]{1,120}[;,] *\"?|(?<=^\")(?=[\p{L}-]+, [\p{L} .]+\"(?: ?<|$))"
    r"|^On .{6,60}[,M\d] (?=[^\d\n]{3,80}wrote:))"
)
_BEFORE_AN_ADDRESS = regex.compile(r"(?r)\b(?P<name>\p{Lu}[\p{L}'-]{1,30}(?:,? \p{Lu}[\p{L}'.-]{0,30}){1,2})\"? ?")
_DISPLAY_NAME = regex.compile(r"\"(?P<name>\p{Lu}[\p{L}'-]{2,30}(?:,? \p{Lu}[\p{L}'.-]{0,30}){0,2})\" ?<[^\s<>]{1,64}@")
_BRACKETED_ADDRESS = regex.compile(r"<(?P<user>[\w.'-]{1,64})@")
_AFTER_ROLE = regex.compile(
    r"\b(?i:nationals?|citizens?|applicants?|claimant|client|employee|patient|tenant|witness|lawyer|son|daughter|wife"
    r"|husband|father|mother|brother|sister|(?:represented|signed) by),? "
)
_AFTER_PAYMENT = regex.compile(
    rf"\b(?i:(?:{any_of('payment codes')}(?: (?:out|in|to|from|credit|debit|payment|transfer|cashout)){{0,3}}"
    r"|(?:transfer|payment|paid) (?:to|from)):?) {1,8}"
)
_PART = regex.compile(
    r"(?:(?P<initial>\p{Lu})(?:\.-?|(?= \p{Lu})|\b(?!'))|(?P<word>\p{L}{1,30}(?:['-]\p{L}{2,30}){0,3}))"
)
_COMPANY_AHEAD = regex.compile(
    rf"(?:(?:, \p{{Lu}}\p{{Ll}}{{1,20}}){{1,3}}(?= &))?(?: [\p{{Lu}}&][\p{{L}}.]{{0,20}}){{0,3}}"
    rf",? (?=\p{{Lu}})(?i:{any_of('company forms')})\b(?! ?:)"
)
_BRAND = regex.compile(r"\p{Ll}{3}\p{Lu}")  # as in ParcelGo, and not McLeod
_LABEL_AHEAD = regex.compile(r" ?:")
_MOST_PARTS = 7


def _ends_a_line_in_lower_case(parts: list[regex.Match[str]]) -> bool:
    """As in "name: minh le"."""
    return len(parts) > 1 and parts[0][0].islower() and parts[-1].string[parts[-1].end() :][:1] in ("", "\n")


def _names_nobody(title: regex.Match[str]) -> bool:
    """As in "Sie ist seine Frau. Das Haus ist alt"."""
    last = title[0].split()[-1]
    ends_a_sentence = last.endswith(".") and key(WORD.findall(last)[-1]) not in listed("titles with a stop")
    return ends_a_sentence or bool(_ARTICLE_OF_A_ROLE.match(title.string, title.end()))


def _is_a_firm_or_role(words: list[str]) -> bool:
    return key(words[-1]) in listed("company forms") or any(map(is_never_a_name, words))


def _ends_a_message(signed: regex.Match[str]) -> bool:
    """Whether the text before a signature speaks as a person does."""
    return bool(_PERSONAL.search(signed.string, max(0, signed.start() - 300), signed.start()))


def is_company(text: str, end: int) -> bool:
    """Whether the name that ends here runs on into "Ltd" or the like."""
    return bool(_COMPANY_AHEAD.match(text, end))


class Cues:
    """Finds names by the words before them."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary

    def __call__(self, text: str) -> Iterator[Span]:
        yield from self._senders(text)
        yield from self._display_names(text)
        yield from self._initials(text)
        yield from self._signatures(text)
        yield from self._long_signatures(text)
        yield from self._in_lower_case(text)
        yield from (Span(it.start("name"), it.end(), Kind.PERSON, 0.9) for it in _GRAMMAR_SURNAME.finditer(text))
        for cue, is_name, score in (
            (_AFTER_TITLE, self._fits_a_title, 0.95),
            *([(_AFTER_OTHER_TITLE, self._fits_any_title, 0.9)] if self._vocabulary.language != "en" else []),
            (_AFTER_LABEL, self._fits_a_label, 0.9),
            (_AFTER_GREETING, self._fits_a_letter, 0.8),
            (_AFTER_CLOSING, self._fits_a_letter, 0.8),
            (_AFTER_HEADER, self._fits_a_header, 0.8),
            (_AFTER_HINT, self._fits_a_hint, 0.8),
            (_AFTER_ROLE, self._fits_a_role, 0.8),
            (_AFTER_PAYMENT, self._fits_a_payee, 0.8),
        ):
            is_certain = cue in (_AFTER_TITLE, _AFTER_OTHER_TITLE, _AFTER_LABEL, _AFTER_GREETING, _AFTER_CLOSING)
            for match in cue.finditer(text):
                if cue in (_AFTER_TITLE, _AFTER_OTHER_TITLE) and _names_nobody(match):
                    continue
                parts = self._name_at(text, match.end(), is_certain)
                given = self._after_a_comma(text, parts) if cue in (_AFTER_LABEL, _AFTER_HEADER) else []
                if not parts or not is_name([part[0] for part in (*parts, *given)], match[0]):
                    continue
                if is_company(text, parts[-1].end()) and cue is not _AFTER_TITLE and not is_given_name(parts[0][0]):
                    continue
                yield Span(match.end(), parts[-1].end(), Kind.PERSON, score)
                if given:
                    yield Span(given[0].start(), given[-1].end(), Kind.PERSON, score)

    def _senders(self, text: str) -> Iterator[Span]:
        """The name that an e-mail address repeats, as in "Okafor, Grace" <grace.okafor@example.org>."""
        for address in _BRACKETED_ADDRESS.finditer(text):
            if before := _BEFORE_AN_ADDRESS.match(text, max(0, address.start() - 100), address.start()):
                words = [word for word in WORD.findall(before["name"]) if len(word) > 2]
                is_repeated = any(key(word) in key(address["user"]) for word in words)
                if is_repeated and all(map(self._vocabulary.could_be_a_name, words)):
                    yield Span(before.start("name"), before.end("name"), Kind.PERSON, 0.8)

    def _display_names(self, text: str) -> Iterator[Span]:
        """A mail program quotes the sender's name, whatever the address. Only people are written "Stone, Mark"."""
        for shown in _DISPLAY_NAME.finditer(text):
            words = WORD.findall(shown["name"])
            is_listed = is_english_given_name(words[0]) or all(map(is_known_name, words))
            if not _is_a_firm_or_role(words) and (is_listed or ", " in shown["name"]):
                yield Span(shown.start("name"), shown.end("name"), Kind.PERSON, 0.8)

    def _signatures(self, text: str) -> Iterator[Span]:
        """A given name alone under a message's last sentence, even one that is a word or a place too."""
        for signed in _SIGNATURE.finditer(text):
            name = signed["name"]
            is_rare = is_given_name(name) and not (self._vocabulary.is_ordinary(name) or key(name) in country_words())
            is_a_name = (is_english_given_name(name) or is_rare) and key(name) not in listed("calendar")
            # The short answer to a question, such as Paris, stands there too, and so does the town in an address.
            is_an_answer = signed[0][1] in "?," and not _ends_a_message(signed)
            if is_a_name and not is_an_answer and not is_never_a_name(name):
                yield Span(signed.start("name"), signed.end("name"), Kind.PERSON, 0.7)

    def _long_signatures(self, text: str) -> Iterator[Span]:
        for signed in _LONG_SIGNATURE.finditer(text):
            words = signed.captures("word")
            if not _is_a_firm_or_role(words) and not any(map(self._vocabulary.is_in_dictionary, words)):
                yield Span(signed.start("name"), signed.end("name"), Kind.PERSON, 0.7)

    def _in_lower_case(self, text: str) -> Iterator[Span]:
        for spoken in _SPOKEN_TO.finditer(text):
            if is_english_given_name(spoken["name"]) and key(spoken["name"]) not in listed("calendar"):
                yield Span(spoken.start("name"), spoken.end("name"), Kind.PERSON, 0.6)
        for subject in _SUBJECT.finditer(text):
            names = subject.captures("name")
            is_beside_me = " and i " in subject[0]
            if not any(is_english_given_name(it) and (is_beside_me or it not in everyday_words()) for it in names):
                continue
            around = text[max(0, subject.start() - 40) : subject.end() + 20]
            are_names = all(is_given_name(it) or not self._vocabulary.is_in_dictionary(it) for it in names)
            if are_names and around.islower() and not listed("calendar").intersection(names):
                yield from (Span(start, end, Kind.PERSON, 0.6) for start, end in subject.spans("name"))

    def _initials(self, text: str) -> Iterator[Span]:
        """Each letter is a span of its own, so that it gets the initial of its owner's surrogate."""
        for signed in _SIGNED.finditer(text):
            letters, name = signed["initials"], _FULL_NAME.match(text, signed.end())
            is_spelt_out = name and (letters[0] + letters[-1]).upper() == name["given"] + name["family"]
            is_a_word = is_never_a_name(letters) or letters.lower() in everyday_words()
            is_a_word |= key(letters) in listed("short words")
            # A quiz also ends in two letters on a line, such as a state's or an element's.
            is_a_message = len(letters) == 2 and _ends_a_message(signed)
            if not is_given_name(letters) and (is_spelt_out or (not is_a_word and (signed["closing"] or is_a_message))):
                yield from (Span(at, at + 1, Kind.PERSON, 0.8) for at in range(*signed.span("initials")))

    def _after_a_comma(self, text: str, parts: list[regex.Match[str]]) -> list[regex.Match[str]]:
        """The rest of "Name: KARIMI, Sara"."""
        if len(parts) == 1 and text.startswith(", ", parts[0].end()):
            return self._name_at(text, parts[0].end() + 2, is_certain=False)
        return []

    def _name_at(self, text: str, position: int, is_certain: bool) -> list[regex.Match[str]]:
        parts: list[regex.Match[str]] = []
        while len(parts) < _MOST_PARTS and (part := _PART.match(text, position)):
            if part["word"] and not self._continues(part, parts, is_certain):
                break
            parts.append(part)
            position = part.end() + (text[part.end() : part.end() + 1] == " ")
        while parts and parts[-1][0].islower() and is_particle(parts[-1][0]) and not _ends_a_line_in_lower_case(parts):
            parts.pop()
        return parts

    def _continues(self, part: regex.Match[str], before: list[regex.Match[str]], is_certain: bool) -> bool:
        word, earlier = part["word"], [it["word"] for it in before if it["word"] and not is_particle(it["word"])]
        if is_particle(word):  # in German these are mostly articles: "ob Frau Fuchs den Vertrag hat"
            is_an_article = self._vocabulary.language == "de" and word in ("der", "den", "das", "du")
            return not (is_an_article and earlier and before[-1][0] not in ("von", "van"))
        if is_never_a_name(word) or key(word) in listed("company forms"):
            return False
        if before and _LABEL_AHEAD.match(part.string, part.end()):
            return False
        if word.islower():
            return all(it[0].islower() for it in before) and not self._vocabulary.is_ordinary(word)
        if before and before[-1][0].endswith(".") and not self._vocabulary.could_be_a_name(word):
            return False  # "Mr K. Later that day"
        if earlier and self._is_a_word_after_a_name(word, earlier[-1], before[-1][0]):
            return False
        if not self._vocabulary.is_ordinary(word) or (not earlier and is_certain):
            return True
        return len(earlier) < 2 and (is_known_name(word) or (is_certain and word.istitle()))

    def _is_a_word_after_a_name(self, word: str, name: str, previous: str) -> bool:
        """As in "Mme Martin du Service Client" and "Hat Herr Meier Zeit?"."""
        is_likely = previous.islower() or (self._vocabulary.language == "de" and not is_given_name(name))
        return is_likely and self._vocabulary.is_in_dictionary(word) and not is_known_name(word)

    def _fits_a_title(self, parts: list[str], title: str) -> bool:
        """Some titles are words too: "Justice Department", "Miss World"."""
        plainly_a_title = key(title.split()[-1]) in ("mr", "mrs", "ms", "mx", "dr")
        return plainly_a_title or self._vocabulary.could_be_a_name(parts[0])

    def _fits_any_title(self, parts: list[str], _title: str) -> bool:
        """Frau also means "woman", so a common word after it must be a name too."""
        first = next((part for part in parts if not is_particle(part)), parts[0])
        follows_a_particle = first != parts[0] and parts[0].istitle()
        return first[0].isupper() and (
            len(key(first)) == 1 or follows_a_particle or self._vocabulary.could_be_a_name(first)
        )

    def _fits_a_letter(self, parts: list[str], cue: str) -> bool:
        """Letters also open with "Dear Valued Customer" and close with "Billing"."""
        first = parts[0]
        if is_particle(first) or (key(first) in listed("calendar") and not is_given_name(first)):
            return False
        if is_known_name(first) and len(first) > 1:
            return is_given_name(first) or not self._vocabulary.is_ordinary(first)
        is_unusual = not (self._vocabulary.is_ordinary(first) or self._vocabulary.is_in_dictionary(first))
        is_unusual &= not (is_common_word(first, "en") or _BRAND.search(first))
        return is_unusual and len(key(first)) > 1 and not first.isupper() and (first.istitle() or len(cue.strip()) > 1)

    def _fits_a_header(self, parts: list[str], _cue: str) -> bool:
        """Tickets and timetables also have "From:" and "To:"."""
        words = [part for part in parts if len(key(part)) > 1 and not is_particle(part)]
        return any(is_given_name(word) and key(word) not in listed("calendar") for word in words)

    def _fits_a_label(self, parts: list[str], label: str) -> bool:
        """A bare "name" also labels products, fields and functions."""
        if key(label) == "name" and (parts[0].islower() or '"' in label):
            return any(is_known_name(part) and not self._vocabulary.is_ordinary(part) for part in parts)
        return any(len(part) > 1 and self._vocabulary.could_be_a_name(part) for part in parts)

    def _fits_a_hint(self, parts: list[str], hint: str) -> bool:
        if key(parts[0]) in listed("calendar") or len(key(parts[0])) < 3:
            return False
        if parts[0].istitle() and key(hint) in ("dear", "hi", "hello", "regards", "sincerely"):
            return self._vocabulary.could_be_a_name(parts[0])
        return is_given_name(parts[0]) and not self._vocabulary.is_ordinary(parts[0])

    def _fits_a_role(self, parts: list[str], _role: str) -> bool:
        names = [part for part in parts if not is_particle(part)]
        is_unusual = all(
            part[0].isupper() and (len(key(part)) == 1 or not self._vocabulary.is_ordinary(part)) for part in names
        )
        return len(names) > 1 and is_unusual

    def _fits_a_payee(self, parts: list[str], _code: str) -> bool:
        """Most shops go by one word, or by ordinary ones."""
        has_initial = any(len(key(part)) == 1 for part in parts)
        looks_personal = has_initial or is_given_name(parts[0]) or not any(map(self._vocabulary.is_ordinary, parts))
        return looks_personal and len(parts) > 1 and any(len(key(part)) > 2 for part in parts)
