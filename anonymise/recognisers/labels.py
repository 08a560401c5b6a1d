"""The labels that say whose a number is, in the languages that businesses write.

Most are an owner and a word for "number", in either order, so the two are listed apart and every pairing counts.
"""

START = r"(?:(?<!\p{L})|(?<=\p{Ll})(?=\p{Lu}))"  # also within bank_account and bankAccount
_NUMBER_LAST = r"(?:numbers?|nos?|nr|num|nummer|numarası|id|code|ref(?:erence)?|#)"
_NUMBER_FIRST = (
    r"(?:n[uú]m[ée]?ro|n\.?[°or]|n[uú]m|nro|code|c[óo]digo|codice|r[ée]f[ée]rence|réf|identifiant|numer|номер|код|№"
    r"|شماره|کد|شناسه)\.? (?:de (?:la )?|d'|d[uioa] |del )?"
)
# What may stand between a label and its value, in prose, on a form, in a table or in JSON.
GAP = (
    rf"(?!\p{{L}})(?:\.?\s?(?i:{_NUMBER_LAST}|n[uú]m[ée]ro|n°|№)(?!\p{{L}}))?"
    r"""[ \t.:#№=|*"'()\]-]{0,24}(?:\n:)?(?:(?<=:)\n)?(?:\n>{0,3})?[ \t]{0,24}(?i:(?:is|was|ist|lautet|est|es):?\s)?"""
)


def _any(*labels: str) -> str:
    """A pattern for labels in any letter case, however their words are joined."""
    joined = "|".join(labels).replace(" ", r"[ _\n-]?")
    return rf"{START}(?i:{joined})"


def _numbered(owners: str) -> str:
    return rf"(?:{owners})\.? \(?{_NUMBER_LAST}"


def _initials(*names: str) -> str:
    return _any(*(r"[.-]?".join(name) for name in " ".join(names).split()))


NATIONAL = _any(
    r"passport|social security|national insurance|national id(?:entity)?|id card|identity card|emirates id|medicare"
    r"|driv(?:er'?s?|ing) licen[cs]e|national (?:code|number)|aadhaa?r|(?:sécurité sociale|seguridad social)"
    r"|pasaporte|passeport|cédula|codice fiscale|idnr|ش\.ش|شناسنامه|گذرنامه|پاسپورت|گواهینامه|کارت ملی"
    r"|паспорт(?:а|ные данные)?(?::? серия)?|полис омс",
    _numbered(
        r"ni|nhs|sin|tin|ic|pps|tax(?! code)(?:payer| file)?|identity|identification|social insurance|steuer|st|sv"
        r"|rv|ahv|(?:steuer )?identifikations|(?:sozial|renten|kranken)versicherungs|(?:personal)?ausweis"
        r"|(?:reise)?pass|führerschein|burgerservice|sofi|paspoort|rijbewijs|rijksregister|person|fødsels|kimlik|vergi"
    ),
    rf"personal (?:number|no|id)|{_NUMBER_FIRST}(?:fiscal|afiliación|identité|identidad|contribuinte|dowodu|ss|ملی)",
)
REFERENCE = _any(
    _numbered(
        r"account|acct?|a/c|employee|emp|staff|payroll|personnel|worker|customer|client|member(?:ship)?|patient|student"
        r"|subscriber|tenant|user|policy|claim|case|matter|file|docket|applications?|licen[cs]e|routing|medical record"
        r"|loan|badge|booking|title|works|clock|company|co|business|charity|org|registration|registered|economic"
        r"|companies house|firm reference|(?:vat|gst|sst|company|co\.?) reg(?:istration)?|vat|gst|sst|moms"
        r"|personal|pers|mitarbeiter|kunden|kd|konto|kto|vertrags|mitglieds|versicherten|versicherungs(?:schein)?"
        r"|patienten|mieter|matrikel|schadens?|handelsregister|firmenbuch|debitor(?:en)?|ust id|uid|mwst"
        r"|personeels|klant(?:en)?|rekening|polis|dossier|relatie|lid|contract(?=nummer)|medewerker|debiteur(?:en)?"
        r"|loonheffing(?:en)?|ondernemings|kvk|btw|kunde?|organisations|müşteri"
    ),
    rf"{_NUMBER_FIRST}(?:cliente?|compte|contrat|contratt?o|dossier|adhérent|abonné|allocataire|salarié|police|tva"
    r"|cuenta|conta|registro|empleado|póliza|polizza|expediente|socio|klienta|konta|сч[её]та|договора|клиента|полиса"
    r"|حساب|پرسنلی|کارمندی|استخدامی|بیمه|پرونده|مشتری|عضویت|دانشجویی|بایگانی|مستخدم|ثبت|اقتصادی|اشتراک)",
    r"pay ref|sort code|mrn|a/c|acct|id (?:number|no)|(?:card|account) ending(?: in| with)?"
    r"|(?:england(?: and wales)?|scotland)\W{1,3}(?:with |under )?(?:no|number)|chamber of commerce"
    r"|(?:registered|incorporated) in [\p{L}\s]{3,30}(?:with|under) (?:no|number)"
    r"|(?:rcs|registre|registro|register|koophandel)[\p{L}\s]{0,40}"
    r"(?:sous le|(?:con|bajo) el|onder|unter der) n[uú]mm?[ée]ro?"
    r"|registro mercantil[^\n]{0,90}hoja|amtsgericht [\p{L}\s().,:-]{3,40}(?:[vp]r|gnr)|ثبت (?:شده )?(?:با|به) شماره"
    r"|ust id|hr[ab]|aktenzeichen|bhd|berhad|s/b"
    r"|matric(?:ule|ola)|tva intracommunautaire|rcs (?:de )?\p{L}{3,20}|(?:partita|p\.?) iva|y tunnus|bankleitzahl"
    r"|табельный (?:номер|№)|(?:лицевой|расч[её]тный|(?:расч|корр?)\.) сч[её]т|[рлк]/с|کلاسه",
)
# No list of owners is ever whole, so any other counts too, before a longer code, unless it is a thing.
_THINGS = (
    r"invoice|order|ticket|error|serial|model|part|item|product|tracking|version|build|page|promo|discount|lucky"
    r"|rechnung|bestell|auftrag|artikel|beleg|rand|haus|seiten|sendung|serien|fehler|zimmer|position|liefer|angebot"
    r"|produkt|modell|chargen|material|factuur|bestel|huis|volg|serie|versie|offerte|zending|faktura|ordre|vare"
    r"|favou?rite|preferred|original|final|first|second|next|own|target|post|zip|source|python|country|status|exit"
    r"|sku|isbn|issn|rma|ean|upc"
)
ANY_OWNER = _any(
    rf"(?!{_THINGS})(?<!(?:{_THINGS})\p{{L}}{{0,2}}-)\p{{L}}{{3,30}}(?:-?nummer|nr\.|-nr)",
    rf"\b(?!{_THINGS})(?-i:[A-Z]{{3,5}}\s(?:number|registration))",  # a regulator's
)
YOURS = _any(
    rf"\byour\s(?:(?!{_THINGS})\p{{L}}{{2,20}}\s){{1,3}}(?:number|id)", r"\byour\sref(?:erence)?|\bwhich\saccount"
)
# Some of these are also words, as ein, nie and pan are, so only a long code after one counts.
NATIONAL_INITIALS = _initials(
    "ssn nino nric utr itin sin tin tfn ppsn pan nir dni nie nif nss curp rfc rut cuil bsn cpf cf pesel инн снилс",
    "rg svnr",
)
REFERENCE_INITIALS = _initials(
    "crn ein fein abn acn nzbn duns uen gstin cin trn eori siren siret cif cuit nit ruc nipc cnpj kvk rsin blz cvr",
    "rif nip regon krs ičo dič cui огрн огрнип кпп окпо",
)
TAX = r"\b(?:VAT|GST|TVA|BTW|IVA)(?i: reg)?"
# With no word for "number", these may as well stand before an amount.
ACCOUNT = _any(r"account|employee|routing|aba|checking|konto|compte|cuenta|rekening|حساب")
OUR_REFERENCE = _any(r"y?our ref(?:erence)?|(?:unser|ihr) zeichen|[nv]os réf|(?:ons|uw) kenmerk")
CARD = _any(
    r"card number|number on (?:your|the) card|last (?:4|four)|kartennummer|numéro de carte|número de tarjeta"
    r"|номер карты|شماره کارت"
)
PHONE = _any(
    r"(?:tele|cell|smart)?phone[sd]?|tel|ph|mob(?:ile)?|fax|whatsapps?|hotline|telefoo?n(?:nummer)?|handy(?:nummer)?"
    r"|t[ée]l[ée](?:phone|fono)|tél|portable|móvil|mobil|mobiel|телефона?|тел|تلفن|موبایل|همراه|تماس|فکس|نمابر"
)
