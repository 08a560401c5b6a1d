"""API keys, tokens and passwords.

Only the patterns of detect-secrets are borrowed. Its plugins, which can try a key against its service, are never run.
"""

from collections.abc import Callable, Iterator

import regex
from detect_secrets.core.plugins.util import get_mapping_from_secret_type_to_class
from detect_secrets.plugins.base import RegexBasedDetector

from anonymise.dictionaries import is_common_word
from anonymise.recognisers import labels
from anonymise.recognisers.rules import Rule, together
from anonymise.spans import Kind, Span

# The others match a label with its value, or a header, and the rules below cover them.
_BY_SHAPE = ("AWS", "Artifactory", "Azure", "Discord", "GitHub", "Jwt", "Mailchimp", "Npm", "SendGrid", "Slack")
_BY_SHAPE_TOO = ("Square", "Stripe", "Twilio")
PASSWORD = (
    r"pass(?:word|wd|phrase|code)|pwd|pin(?:[ _-]?(?:code|number))?|passwort|kennwort|mot de passe|contraseña|senha"
    r"|wachtwoord|пароль|رمز(?: عبور| ورود| دوم)?|گذرواژه|کلمه عبور"
    r"|(?:verification|security|one-time|login|2fa|(?:\d|six)-digit) code|otp|cv[vc]2?"
)
KEY = (
    r"(?:api|access|secret|private|auth|app|account|client|licen[cs]e|subscription|signing|encryption|master)[ _-]?key"
    r"|api[ -]?(?:schlüssel|sleutel)|cl(?:é|ave)(?: de| d')? ?api|secret|token|credentials?|session[ _-]?id|sessid"
    r"|(?<=[?&_])(?:key|sig|signature)|(?<=-)signature"
)
_ASSIGNED = r"""(?:\\?["']|\]|\*\*)?[ \t]{0,8}(?::=|=>|[:=])[ \t*]{0,8}"""
_SAID = r"(?: (?:for|to|of) [\w .@-]{1,40}?| من)? (?:(?:is|was|to|ist|lautet|est|es|-):? (?:now |still )?)?"
_QUOTED = r"""\\?(?P<quote>["'`])(?P<it>(?:(?!(?P=quote))[^\n\\]){3,4000}+)\\?(?P=quote)"""
# As in <password>…, key="Password" value="…", and a variable's name and value in YAML.
_AS_ELEMENT = r"""(?:>|["']?,?\s{1,40}["']?value["']?[:=] ?["']?)(?P<it>[^\s"'<>]{3,4000})"""
_BARE = r"""(?P<it>[^\s"'`<>]{2,4000}[^\s"'`<>.,;:)\]}])"""
_TOKEN = r"(?P<it>[\w+/~%-][\w+/.~%:-]{6,4000}[\w+/~-]={0,2})"
_PLACEHOLDER = regex.compile(
    r"(?i)[\W_x]+|\$\{?[a-z_]+\}?|\$\(.*|\{.*|<.*|\[.*|your[_ -].*|none|null|true|false|redacted|str(?:ing)?"
    r"|[a-z_]+(?:\.[a-z_]+)*[(\[].*|(?:self|os|env|config|settings|process|request|args)\..*"
)
_TOKEN_TAIL = regex.compile(r"[\w-]*")
_WRAPPED_TAIL = regex.compile(r" ?\n[ >]{0,8}(?P<it>[A-Za-z\d+/_.-]{7,400}[A-Za-z\d]={0,2})(?!\S\w)")
_WEBHOOK_HOST = regex.compile(r"(?:https://[^/]+/services/)?")


def _is_a_value(value: str) -> bool:
    return not _PLACEHOLDER.fullmatch(value)


def _is_no_word(value: str) -> bool:
    """After "Password:" may come "required" or "forgotten"."""
    return _is_a_value(value) and not all(is_common_word(word, "en") for word in regex.split(r"[_-]", value))


def looks_like_a_password(value: str) -> bool:
    """Whether it mixes kinds of character, as no word does."""
    is_mixed = regex.search(r"\d.*\p{L}|\p{L}.*\d|\d{3}|\w[!@#$%^&*+=]+\w|\p{Ll}\p{Lu}", value)
    return len(value) >= 4 and bool(is_mixed) and _is_a_value(value) and not regex.match(r"\d{1,3}-\p{L}|\w+://", value)


def looks_like_a_key(value: str) -> bool:
    is_mixed = regex.search(r"\d.*\p{L}|\p{L}.*\d|\d{12}|(?:\p{Ll}\p{Lu}.*){3}", value)
    return bool(is_mixed) and _is_a_value(value) and "://" not in value


def _is_an_unknown_word(value: str) -> bool:
    return _is_no_word(value) and not value.endswith(("ed", "ing"))


def _looks_random(value: str) -> bool:
    """Whether it changes between digits, capitals and small letters as often as only a drawn key does."""
    changes = len(regex.findall(r"\d+|\p{Lu}+|(?<!\p{Lu})\p{Ll}+", value))
    return changes >= len(value) / 4 and looks_like_a_key(value) and bool(regex.search(r"[A-Za-z\d]{12}", value))


_BORROWED = together(
    *(
        Rule(Kind.SECRET, pattern.pattern)
        for plugin in get_mapping_from_secret_type_to_class().values()
        if issubclass(plugin, RegexBasedDetector) and plugin.__name__.startswith((*_BY_SHAPE, *_BY_SHAPE_TOO))
        for pattern in vars(plugin)["denylist"]
        if "key|pwd" not in pattern.pattern
    )
)
_UNBROKEN = regex.compile(r"(?<!\S)\S{13,}")  # every key of a known shape is at least this long
_IN_A_WORD = together(
    Rule(Kind.SECRET, r"""://[^\s:/@"']{0,100}:(?P<it>[^\s/"']{1,200})@[\w\[]""", _is_a_value),
    Rule(Kind.SECRET, r"://(?P<it>\w{20,200})@", looks_like_a_key),
    Rule(Kind.SECRET, r"[?&]code=(?P<it>[\w/.%-]{16,400})", _looks_random),
    Rule(
        Kind.SECRET, r"\$(?:2[aby]|[156y]|argon2id?|scrypt)\$(?:\d\d\$)?(?P<it>[\w./+=,$]{20,200})"
    ),  # a password's hash
    # The keys of model providers and others that the borrowed patterns lack.
    Rule(
        Kind.SECRET,
        r"\b(?:sk-|[sr]k_|whsec_|AIza|GOCSPX-|ya29\.|hf_|gsk_|xai-|pplx-|nvapi-|r8_|lsv2_|github_pat_|glpat-|xapp-"
        r"|xox[a-z]-|pypi-|shpat_|do[opr]_v1_|dapi|dckr_pat_|hvs\.|ATATT|lin_api_|ntn_|sbp_|PMAK-|glsa_)"
        r"[\w-]{16,400}|(?<!\d)\d{8,10}:AA[\w-]{33,34}",
        looks_like_a_key,
    ),
)
_BY_CONTEXT = together(
    Rule(
        Kind.SECRET,
        r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,8}-----(?:\s{1,40}|\\n)"
        r"(?:[\w-]{1,20}: .{1,80}\s{1,40}){0,3}(?P<it>[A-Za-z\d+/=]{4,}+(?:(?:\s{1,40}|\\n)(?:[A-Za-z\d+/=]{20,}+"
        r"|[A-Za-z\d+/=]++(?=(?:\s|\\n)*-----)))*+)",
    ),
    Rule(Kind.SECRET, rf"\b(?:[Bb]earer|Authorization\W{{1,4}}\w{{3,10}}) {_TOKEN}", looks_like_a_key),
    Rule(Kind.SECRET, rf"\b(?i:authorization|cookie){_ASSIGNED}[\"']?(?:[\w.-]{{1,40}}=)?{_TOKEN}", looks_like_a_key),
    Rule(Kind.SECRET, rf"\b[Cc]ookie\W(?:.{{0,200}}?; ?[\w.-]{{1,40}}={_TOKEN}){{1,30}}", _looks_random),
    Rule(Kind.SECRET, rf"\bcurl\b.{{0,300}}? (?:-u|--user) [\"']?[^\s:]{{1,80}}:{_BARE}", _is_a_value),
    Rule(
        Kind.SECRET,
        r"\b(?:mysql\w*\b.{0,200}? -p|(?:sshpass|login\b.{0,200}?) -p |redis-cli\b.{0,200}? -a )"
        rf"[\"']?{_BARE}",
        _is_a_value,
    ),
    Rule(Kind.SECRET, rf"\b(?i:login|credentials)(?: is| are|:) [\w.@-]{{2,60}} ?/ ?{_BARE}", looks_like_a_password),
    Rule(Kind.SECRET, rf"\b(?i:identified by) {_QUOTED}", _is_a_value),
)
_MAY_HAVE_CONTEXT = regex.compile(r"(?i)-----|bearer|authorization|cookie| -[upa-]|identified by|login|credentials")
_LABEL = regex.compile(
    rf"(?:{labels.START}|(?<=PG|PHP|\bJ))"
    rf"(?i:(?P<password>{PASSWORD})|(?P<key>{KEY})|(?P<short>pass|pw)|key|auth)(?!\p{{L}})"
)
# Further from its label, or after a vague one, a key has to look the part.
_NEARBY = (
    regex.compile(
        r"(?<!(?i:public|primary|foreign|cache|idempotency|duplicate|partition|object)[ _-]?\w+)"
        r"[^\d\n]{0,24}?(?<![\w/.+-])(?P<it>[\w+/~-][\w+/.~-]{14,4000}[\w+/~-]={0,2})"
    ),
    _looks_random,
)
_AFTER: dict[str | None, tuple[tuple[regex.Pattern[str], Callable[[str], bool]], ...]] = {
    "password": (
        (regex.compile(rf"(?:{_ASSIGNED}|{_SAID}){_QUOTED}"), _is_a_value),
        (regex.compile(r"(?<=;\w+)=(?P<it>[^\n\"';]{3,60});"), _is_a_value),  # a connection string's may hold spaces
        (regex.compile(r"=(?P<it>(?:(?![&,][\w.-]+=|;[\w ]+=)[^\s\"'<>)]){3,200})(?<![;,])"), _is_a_value),
        (regex.compile(_AS_ELEMENT), _is_a_value),
        (regex.compile(rf"(?<=phrase){_ASSIGNED}(?P<it>\p{{L}}+(?: \p{{L}}+){{2,23}})(?m:$)"), _is_a_value),
        (regex.compile(rf"{_ASSIGNED}{_BARE}"), _is_no_word),
        (
            regex.compile(rf"{_ASSIGNED}(?P<it>\p{{L}}{{4,40}})(?<!required|invalid|missing|incorrect)(?m:$)"),
            _is_a_value,
        ),
        (regex.compile(rf"(?: for [\w.@-]{{1,40}}: |{_SAID}|: ?\n\s{{0,8}}){_BARE}"), looks_like_a_password),
        (regex.compile(r" is:? (?P<it>[a-z]{6,40})(?=[.,]|(?m:$))"), _is_an_unknown_word),
    ),
    "short": ((regex.compile(rf"{_ASSIGNED}[\"']?{_BARE}(?<=\p{{L}}\S*)"), looks_like_a_password),),
    "key": (
        (regex.compile(rf"{_ASSIGNED}{_QUOTED}"), lambda it: len(it) >= 8 and " " not in it and looks_like_a_key(it)),
        (regex.compile(rf"(?:{_ASSIGNED}|{_SAID}|: ?\n\s{{0,8}})\\?[\"'`]?{_TOKEN}"), looks_like_a_key),
        (regex.compile(rf"(?<=SECRET|KEY|TOKEN)=[\"']?(?=[^\s\"']{{8}}){_BARE}"), _is_no_word),
        (regex.compile(_AS_ELEMENT), looks_like_a_key),
        _NEARBY,
    ),
    None: (_NEARBY,),
}


def find_secrets(text: str) -> Iterator[Span]:
    """Finds keys by their shape, and passwords and tokens by their labels."""
    for span in _found(text):
        tail = _WRAPPED_TAIL.match(text, span.end) if span.end - span.start >= 16 else None
        yield span._replace(end=tail.end()) if tail and _looks_random(tail["it"]) else span


def _found(text: str) -> Iterator[Span]:
    if _MAY_HAVE_CONTEXT.search(text):
        yield from _BY_CONTEXT(text)
    for word in _UNBROKEN.finditer(text):
        if word[0].isalpha() and word[0][1:].islower():
            continue
        yield from (
            span._replace(start=word.start() + span.start, end=word.start() + span.end) for span in _IN_A_WORD(word[0])
        )
        for span in _BORROWED(word[0]) if len(word[0]) < 20_000 else ():
            start = _WEBHOOK_HOST.match(text, word.start() + span.start).end()
            end = _TOKEN_TAIL.match(text, word.start() + span.end).end()  # keys have grown since some were written
            yield span._replace(start=start, end=end)
    for label in _LABEL.finditer(text):
        for pattern, accept in _AFTER[label.lastgroup]:
            if (value := pattern.match(text, label.end())) and accept(value["it"]):
                yield Span(value.start("it"), value.end("it"), Kind.SECRET)
                break
