import pytest

from benchmarks.anonymiser import anonymise, found, of_type, passes, read
from heldout.case import Case, Message
from tests.support.anonymising import outcomes, replaced

FOUND = {
    "Bitte an die Anschrift senden\nHauptstraße 12\n50667 Köln\nPers.-Nr. 10442": [
        "Hauptstraße 12\n50667 Köln",
        "10442",
    ],
    "Tendai will send it. Oluwaseun is out today.": ["Tendai", "Oluwaseun"],
    "Lohnabrechnung\nMax Bauer\nPers.-Nr. 10442\nGesamt-Brutto 3.850,00  Lohnsteuer 512,33  Kirchensteuer 46,10": [
        "Max Bauer",
        "10442",
    ],
    "Nous remercions M. Martin de la Comptabilité pour sa lettre.": ["Martin"],
    "El arrendatario, D. José García, pagará la renta cada mes.": ["José García"],
    "Kannst du fragen, ob Frau Fuchs den Vertrag hat?": ["Fuchs"],
    "Ich habe Herrn Kunz von der Buchhaltung die Rechnung geschickt.": ["Kunz"],
    "Wir haben Frau Schulz Unterlagen geschickt.": ["Schulz"],
    "Nous remercions Mme Martin du Service Client pour sa lettre.": ["Martin"],
    "Wij danken de heer Piet van der Molen voor de brief.": ["Piet van der Molen"],
    "Agent: Can I take your surname and postcode?\nCaller: sure its rice, n1 9gu": ["rice", "n1 9gu"],
    "Le Bailleur, M. Das, conteste la facture du mois.": ["Das"],
    "Mr. Do and Mrs Du signed it.": ["Do", "Du"],
    "Regards,\nVelka Dornik Energy Trading Group": ["Velka Dornik"],
    "It is done.\nTalk to you later\nRK": ["R", "K"],
    "Sue do you have it?": ["Sue"],
    "Jeffery Farmer Direct Dial 12": ["Jeffery Farmer"],
    "Hopefully it will go smoothly.\nCrystal\nSent from my phone": ["Crystal"],
    'See below.\n"Stone, Reed" <rs4@example.org>': ["Stone, Reed", "rs4@example.org"],
    "i think cliff and i are staying in town": ["cliff"],
    "Send it today. Thanks, RK\n\n> Is it ready?": ["R", "K"],
    "Do you have the figures?\nTl\nTove Lindqvist": ["T", "l", "Tove Lindqvist"],
    "I need the rota by Friday.\nRK": ["R", "K"],
    "i spoke with mark about it, and steph agrees": ["mark", "steph"],
    "Hope this helps. Don": ["Don"],
    "We have the revised draft, which was sent to us on Monday by Tamsin\nCloud and is short.": ["Tamsin\nCloud"],
    "Report 4 LINDQVIST, Tobias: Check the pumps": ["LINDQVIST", "Tobias"],
    "Brüggler Suckau Krassnitz": ["Brüggler Suckau Krassnitz"],
    "Hi Tamsin,\nThe keys are ready.\nCheers,\nobinna": ["Tamsin", "obinna"],
    "From: Okafor, Grace\nTo: Billing; Owen Pryce\nSubject: Rota": ["Okafor", "Grace", "Owen Pryce"],
    "Numéro de client : 4471902, SIRET 552 100 554 00013": ["4471902", "552 100 554 00013"],
    "Company No. SC204418, VAT DE811907980. VAT 20.00": ["SC204418", "DE811907980"],
    "Card 5555 5555\n5555 4444, or write to a.lee@\nexample.org": ["5555 5555\n5555 4444", "a.lee@\nexample.org"],
    'DB_PASSWORD=hunter\n{"apiKey": "9c1e77ab03fd45e2"}': ["hunter", "9c1e77ab03fd45e2"],
    "Authorization: Bearer q8Zk2.Lm9xw-41aa on redis://:s3cr3tpw@cache:6379": ["q8Zk2.Lm9xw-41aa", "s3cr3tpw"],
    "PAYSLIP\nELENA MARCHETTI\nNET PAY 2,310.55": ["ELENA MARCHETTI"],
    "can you forward this to marta kowalczyk today": ["marta kowalczyk"],
    "It was signed by J.R. Okoro-Smythe and Siobhán O'Brien.": ["J.R. Okoro-Smythe", "Siobhán O'Brien"],
    "Anders Nyquist's claim failed; Nyquist’s appeal did too.": ["Anders Nyquist", "Nyquist"],
    "Name: KARIMI, Sara": ["KARIMI", "Sara"],
    "Employee: Sara Karimi Company: Northwind": ["Sara Karimi"],
    "Mr John Hartley Northwind Ltd": ["John Hartley Northwind"],
    "03/02 FPS IN M PATEL RENT 1,200.00\n04/02 CARD PAYMENT TO TESCO STORES 14.20": ["M PATEL"],
    "08/02 ZELLE TO ANIKA VENKATARAMAN 75.00": ["ANIKA VENKATARAMAN"],
    "She moved to 22B Larch Street, London NW1 6XE in 2019.": ["22B Larch Street, London NW1 6XE"],
    "7 Elm Road\nSwindon\nSN1 4AB\nNET PAY 850.00": ["7 Elm Road\nSwindon\nSN1 4AB"],
    "Write to Lindenstraße 5, 10115 Berlin today.": ["Lindenstraße 5, 10115 Berlin"],
    "Sie wohnt seit Mai in der Rosenstraße 9 und zahlt nicht.": ["Rosenstraße 9"],
    "Rule 203.0.113.7 blocked Gateway/198.51.100.24": ["203.0.113.7", "198.51.100.24"],
    "Anschrift: Am Markt 3, 24103 Kiel Tel. 0431/5566778": ["Am Markt 3, 24103 Kiel", "0431/5566778"],
    "Der Mieter wohnt seit Mai Am Hang 4 b, 24103 Kiel und zahlt nicht.": ["Am Hang 4 b, 24103 Kiel"],
    "Domicilio: Ronda del Sur 14, 28053 Madrid, por un importe de 1.200 euros.": ["Ronda del Sur 14, 28053 Madrid"],
    "Адрес: 190000, г. Тверь, наб. Мира, д. 5, ИНН 7720391884": ["190000, г. Тверь, наб. Мира, д. 5", "7720391884"],
    "LOT 4-A & 4-B, JALAN SS7/2, SECTION U2, 40150 KLANG": ["LOT 4-A & 4-B, JALAN SS7/2, SECTION U2, 40150 KLANG"],
    "Anschrift: Hinterm Wall 3, 89073 Ulm. Bitte zahlen Sie bis Montag.": ["Hinterm Wall 3, 89073 Ulm"],
    "Ring 020 7946 0958 or +1 (212) 555-0143. Phone: 467 3395": ["020 7946 0958", "+1 (212) 555-0143", "467 3395"],
    "cc a.lee@corp.internal b.roy@example.org": ["a.lee@corp.internal", "b.roy@example.org"],
    "Paid by 5555 5555 5555 4444 and **** **** **** 6974.": ["5555 5555 5555 4444", "**** **** **** 6974"],
    "IBAN GB82 WEST 1234 5698 7654 32 BIC": ["GB82 WEST 1234 5698 7654 32"],
    "NI number: QQ 12 34 56 C, SSN 536-22-8741": ["QQ 12 34 56 C", "536-22-8741"],
    "Sort code 20-11-08 Account number 31926819 Employee No: E-20417": ["20-11-08", "31926819", "E-20417"],
    "Claim No. KB-2023-004512, and the application (no. 12345/06)": ["KB-2023-004512", "12345/06"],
    "He is of 3 The Maltings, Ely CB7 4AA.": ["3 The Maltings, Ely CB7 4AA"],
    "| Account | Amount |\n|---|---|\n| 31926819 | 12000000 |\n| 44812290 | 900 |": ["31926819", "44812290"],
    'Employee No,Net,Phone\n004512,"1,950.22",4673395': ["004512", "4673395"],
    "قرارداد بین روژان کریمی و شاهرخ صفوی\u200cنیا منعقد شد.": ["روژان کریمی", "شاهرخ صفوی\u200cنیا"],
    "Seen from 203.0.113.54 at linkedin.com/in/quietfox": ["203.0.113.54", "quietfox"],
    "جناب آقای دکتر محمدرضا حسن\u200cزاده فرزند علی حاضر شد.": ["محمدرضا حسن\u200cزاده", "علی"],
    "خانم نسرین دادخواه و مریم بهرامیان حاضر بودند.": ["نسرین دادخواه", "مریم بهرامیان"],
    "نام و نام خانوادگی: زهرا احمدي\nشماره پرسنلی: ٤٥١٢\nحقوق پایه: ۴۸٬۰۰۰٬۰۰۰": ["زهرا احمدي", "٤٥١٢"],
    "کد ملی ۰۰۱۲۳۴۵۶۷۹ تلفن ۰۹۱۲۱۲۳۴۵۶۷": ["۰۰۱۲۳۴۵۶۷۹", "۰۹۱۲۱۲۳۴۵۶۷"],
    "شبا: IR۰۶۲۹۶۰۰۰۰۰۰۰۱۰۰۳۲۴۲۰۰۰۰۱": ["IR۰۶۲۹۶۰۰۰۰۰۰۰۱۰۰۳۲۴۲۰۰۰۰۱"],
    "ساکن خیابان ولیعصر، کوچه یاس، پلاک ۱۲ است.": ["خیابان ولیعصر، کوچه یاس، پلاک ۱۲"],
    "\u202eSara Kar\u00adimi\u202c paid 4111\u200e 1111 1111 1111": ["Sara Kar\u00adimi", "4111\u200e 1111 1111 1111"],
    "Ms Sara Karimi: see sara_karimi.pdf, www.sarakarimidesign.com": ["Sara Karimi", "sara_karimi", "sarakarimi"],
    "Emp No    Tax Code   Net Pay\n004417    1257L      273100": ["004417"],
    "Paid to 20-45-77 / 43918826, routing 122105278": ["20-45-77", "43918826", "122105278"],
    "Your ref: PB.22.0913 (title number ST284417) Clock No: 5521": ["PB.22.0913", "ST284417", "5521"],
    '{"bankAccount": "62001234567", "netPay": 18250750}': ["62001234567"],
    "Sale of Rose Cottage, Mill Lane, Stowey TA5 1LJ": ["Rose Cottage, Mill Lane, Stowey TA5 1LJ"],
    "1. Write to 14 Alder Road, Bath.\n2. Fees are due.": ["14 Alder Road, Bath"],
    "Employee Name    Sara Karimi\nBranch    Leeds\nGross    2000": ["Sara Karimi"],
    "im at 9 elm close, ask @Raj": ["9 elm close", "Raj"],
    'name,net\n"Kowalczyk, Agnieszka",2450.10': ["Kowalczyk", "Agnieszka"],
    "| نام خانوادگی | خالص |\n| یغمایی | 120000000 |": ["یغمایی"],
    "آقای فرهاد زرین\u200cکلاه با گل\u200cمحمدی آمد.": ["فرهاد زرین\u200cکلاه", "گل\u200cمحمدی"],
    "انتقال به فرشته نیک\u200cنام ۵٬۰۰۰٬۰۰۰ بنام آرمیتا شجاعی": ["فرشته نیک\u200cنام", "آرمیتا شجاعی"],
    "ضامن: کیهان ستوده\nش حساب: ۸۴۹-۸۰۰-۱۲۳۴۵۶-۱": ["کیهان ستوده", "۸۴۹-۸۰۰-۱۲۳۴۵۶-۱"],
}


@pytest.mark.parametrize("text", FOUND)
def test_identifiers_are_replaced_and_nothing_else_is(text):
    assert list(replaced(text)) == FOUND[text]


@pytest.mark.parametrize(
    "text",
    [
        "gross 52000000\ntax 4680000\nTotal 2125550143 rials, £1,204.50 and 1 250 000 EUR",
        "Born 12 March 1984; paid on 01.02.2024 and 1403/05/31, for tax year 2023/24.",
        "See Roe v. Wade, 410 U.S. 113 (1973), Regulation (EC) No 1049/2001 and clause 4.2.1.3.",
        "As in Caparo Industries plc v Dickman [1990] 2 AC 605. In Dickman the House agreed, inter alia.",
        "Stec v. the United Kingdom [GC], no. 65731/01, is in point.",
        "Is 104729 prime? Use Fermat's little theorem. Call the function with 123456789. 12345/67 = 184.25",
        'Zephyr Holdings (the "Sponsor") guarantees Borrower. Sponsor notifies Lender and HMRC under IR35.',
        "My password is wrong. Password: required field. api_key = os.environ['KEY'], max_tokens: 4096, token: <yours>",
        "See paragraph 31.4.10.2, and use Chrome/120.0.0.0.",
        "Adresse: siehe Anlage 2 des Vertrags. Wir liefern in Woche 12, 30000 Schrauben nach Artikel 7, 10000 Euro.",
        "Any failure by Servicer shall be notified to Arranger.",
        "7.2 Usury. Quorvia shall comply with the Hart-Scott-Rodino Antitrust Improvements Act. See academia.edu now.",
        "We ship to these states.\nCA\nWA",
        "What is the capital of Texas?\nAustin",
        "i think the bill is wrong, hope is not a plan",
        "Thanks,\nCustomer Service Team",
        "Sie ist seine Frau. Das Konto ist seit dem Sommer leer.",
        "Monsieur Le Directeur a signé la lettre ce matin.",
        "The Agent shall notify each Finance Party. LIBOR and SONIA apply.",
        "Je vous prie de trouver ci-joint la facture.\nCordialement,\nLe Service Comptable",
        "Which element is iron?\nFe",
        "Please pay the bill. I will mark it as paid.\nFYI",
        "Employee count 4417\n2000 were paid",
        "Which city?\nA. Paris\nB. London\nC. Madrid",
        "خالص پرداختی 0412500000",
        "Force Majeure excuses delay. The loans rank Pari Passu under the Dodd-Frank Act.",
        "Overtime 333.00   Nat Ins 179.60\nEe NIC 88.10\nReg Earn 400.00\n12-03-24 48000000",
        "به نام خدا. پرداخت به حسن انجام کار منوط است. انتقال به غیر ممنوع است.",
        "The Licensee shall pay the Licensor. Section 3 High Court rules apply to Northwind Traders Ltd.",
        '{"name": "get_weather", "city": "Leeds", "slice": "a[::2]", "count": 41250000}',
        "امید است که پیام شما در بهمن ماه برسد. علی الحساب ۱۲,۰۰۰,۰۰۰ ریال پرداخت شد.",
    ],
)
def test_amounts_dates_citations_and_ordinary_words_stay(text):
    assert replaced(text) == {}


def test_a_name_that_is_also_a_word_is_replaced_only_as_a_name():
    (outcome,) = outcomes("Mr May met Ms Brown in May 2020. May I ask why Brown wore a brown coat?")
    may, brown, _ = (it.surrogate for it in outcome.changes[0].replacements)
    assert outcome.case.input == f"Mr {may} met Ms {brown} in May 2020. May I ask why {brown} wore a brown coat?"


def test_a_client_is_replaced_even_inside_a_citation():
    (outcome,) = outcomes("Our client Ms Karimi won Karimi v Northwind Ltd [2023] EWHC 12.")
    assert "Karimi" not in outcome.case.input
    assert "v Northwind Ltd [2023] EWHC 12" in outcome.case.input


def test_the_parties_to_an_unreported_case_stay_and_are_listed_as_unsure():
    (outcome,) = outcomes("He relied on what was said in Hedley v Heller.")
    assert outcome.changes == []
    assert {doubt.name for doubt in outcome.doubts if not doubt.replaced} == {"Hedley", "Heller"}


def test_organisations_and_birth_dates_go_when_switched_on():
    text = "Born 12 March 1984, she joined Northwind Traders Ltd on 1 May 2020. The Supreme Court agreed."
    assert replaced(text) == {}
    changes = replaced(text, organisations=True, birth_dates=True)
    assert list(changes) == ["12 March 1984", "Northwind Traders Ltd"]
    assert changes["12 March 1984"].endswith(" 1984")
    assert changes["Northwind Traders Ltd"].endswith(" Ltd")


def test_a_columns_name_says_what_it_holds():
    (outcome,) = outcomes(Case(variables={"employee_id": "88213", "units": "77104"}, expected={"phone": 4673395}))
    assert [change.original for change in outcome.changes] == ["88213", "4673395"]


def test_a_case_gets_the_same_spans_whatever_rows_are_beside_it():
    text = "Paid 7731926819 to blue harbour. Ask Tove Lindqvist."
    rows = ("Account no. 7731926819", text, "Name: Blue Harbour", "Ask Omar Okoro today.")
    beside = [it.original for it in outcomes(*rows)[1].changes[0].replacements]
    assert beside == list(replaced(text)) == ["Tove Lindqvist"]


@pytest.mark.parametrize(
    ("question", "reply", "gone"),
    [
        ("Could you confirm your policy number?", "Sure, it's HP 2290417. I paid 120.00.", ["HP 2290417"]),
        ("Wie lautet Ihre Kundennummer?", "5520913", ["5520913"]),
        ("And your full name, please?", "it's oyelaran fash", ["oyelaran fash"]),
        ("What password did you try?", "I used Maple#Tree77 twice", ["Maple#Tree77"]),
        ("Nennen Sie mir Ihre Vertragsnummer.", "V-7730-1182", ["V-7730-1182"]),
        ("Your claim number, and the amount?", "CL-990412 and it was 1500", ["CL-990412"]),
        ("What is your password?", "buttercup", ["buttercup"]),
        ("How many units do you need?", "5520913", []),
        ("Your customer number is on the bill. How much was it?", "12400", []),
        ("Did the password reset work?", "No, error E4012", []),
    ],
)
def test_the_question_before_says_what_a_reply_holds(question, reply, gone):
    chat = Case(messages=[Message(role="assistant", content=question), Message(role="user", content=reply)])
    assert list(replaced(chat)) == list(replaced(f"Agent: {question}\nCaller: {reply}")) == gone


def test_a_surname_that_is_a_particle_goes_and_a_particle_stays():
    changes = replaced("Priya Das met Anna van Dijk. Later Das left.")
    assert changes["Das"] == changes["Priya Das"].split()[1] != "Das"
    assert " van " in changes["Anna van Dijk"]
    assert "راد" not in replaced("نام: سارا راد")["سارا راد"].split()


def test_a_key_keeps_its_shape_and_none_of_its_characters_in_order():
    key = "ghp_" + "aB3dE6gH9" * 4
    (other,) = replaced(f"It prints {key} at start.").values()
    assert (other[:4], len(other)) == ("ghp_", len(key))
    assert not any(key[at : at + 5] in other for at in range(4, len(key) - 5))


def test_a_sample_of_labelled_public_data_is_anonymised(shared_data):
    """benchmarks/anonymiser.py measures the whole of it."""
    folder = shared_data / "identifiers"
    assert [shown for right, shown in map(passes, anonymise(read(folder / "business.jsonl"))) if not right] == []
    names = found(anonymise(read(folder / "synth.jsonl")[::15]), of_type("PERSON"))
    assert sum(right for right, _ in names) >= 0.9 * len(names) > 10


def test_a_surname_that_is_a_word_of_grammar_goes_only_after_its_title():
    (outcome,) = outcomes("Mr He signed the lease. He then paid, and Mr He left.")
    _, first, *rest = outcome.case.text.split()
    assert first != "He"
    assert " ".join(rest) == f"signed the lease. He then paid, and Mr {first} left."


def test_a_form_with_no_sentence_is_known_for_an_unmeasured_language():
    (outcome,) = outcomes("CEDOLINO\nMario Rossi\nRetribuzione 2.400,00\nTrattenute 512,00\nImponibile 1.900,00")
    assert outcome.unmeasured == {"it"}
