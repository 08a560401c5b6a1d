import json
import re

import phonenumbers
import pytest

from anonymise.checksums import is_iranian_national_code, passes_luhn
from anonymise.folding import script_of
from anonymise.spans import Kind
from anonymise.surrogates.mapping import Mapping
from anonymise.vocabulary import vocabulary_of
from anonymise.word_lists import names_of
from heldout.case import Attachment, Case, CaseCheck, Message, RubricPoint
from heldout.config.suite import Anonymising
from tests.support.anonymising import anonymised, outcomes, replaced


def test_one_mapping_covers_every_part_of_a_case():
    case = anonymised(
        Case(
            input="The lease was signed by Sara Karimi.",
            variables={"note": "Ask Ms Karimi"},
            messages=(Message(role="user", content="where is karimi?"),),
            rephrasings=("Did S. Karimi sign?",),
            transcript="KARIMI",
            attachments=(Attachment(name="SaraKarimi_lease.png", media_type="image/png", data=b""),),
            expected={"signer": "Sara Karimi", "shares": {"Karimi": 3}},
            rubric=(RubricPoint(text="Names Karimi's duty"),),
            checks=(CaseCheck(check="contains", value=["Karimi"]),),
            tags=("client:karimi",),
            source="karimi-2024.docx",
        )
    )
    given, family = case.expected["signer"].split()
    assert not re.search("sara(?!h)|karimi", case.model_dump_json(), re.IGNORECASE)
    assert case.input == f"The lease was signed by {given} {family}."
    assert case.variables == {"note": f"Ask Ms {family}"}
    assert case.messages[0].content == f"where is {family.lower()}?"
    assert case.rephrasings == (f"Did {given[0]}. {family} sign?",)
    assert case.transcript == family.upper()
    assert case.attachments[0].name == f"{given}{family}_lease.png"
    assert case.expected["shares"] == {family: 3}
    assert case.rubric[0].text == f"Names {family}'s duty"
    assert case.checks[0].value == [family]
    assert (case.tags, case.source) == ((f"client:{family.lower()}",), f"{family.lower()}-2024.docx")


def test_cases_of_one_matter_share_surrogates_and_other_matters_do_not():
    name = "Ms Ingrid Maria Halvorsen"
    first, second, bare, other = outcomes(
        Case(input=name, matter="Lease"),
        Case(input=f"{name}!", matter="lease "),
        Case(input="file: halvorsen", matter="Lease"),
        Case(input=name, matter="Sale"),
    )
    assert second.case.input == f"{first.case.input}!"
    assert bare.case.input == f"file: {first.case.input.split()[-1].lower()}"
    assert other.case.input != first.case.input


def test_a_surrogate_cannot_be_predicted_from_its_original():
    assert replaced("card 4111 1111 1111 1111") != replaced("card 4111 1111 1111 1111")


def test_a_surrogate_is_never_already_in_the_case_even_when_the_names_run_out():
    families = sorted({*names_of("en_GB", "family"), *names_of("en_US", "family")})
    changes = replaced(f"Mr Quillfeather and Mr Zabrowski. {' '.join(families).lower()}", keep=families)
    assert len(set(changes.values())) == 2
    assert not set(changes.values()) & set(families)


def test_script_gender_and_digit_system_are_kept():
    name, code = replaced("خانم مریم کریمی، کد ملی: ۰۰۱۲۳۴۵۶۷۹").values()
    assert name.split()[0] in names_of("fa_IR", "female")
    assert name.split()[1] in names_of("fa_IR", "family")
    assert re.fullmatch("[۰-۹]{10}", code)
    assert is_iranian_national_code(f"{int(code):010}")


def test_numbers_keep_their_layout_and_valid_check_digits():
    card, iban, phone = replaced("4111-1111-1111-1111, DE89 3704 0044 0532 0130 00, +44 7400 123456").values()
    assert re.fullmatch(r"4\d{3}(-\d{4}){3}", card)
    assert passes_luhn(card.replace("-", ""))
    assert re.fullmatch(r"DE\d\d( \d{4}){4} \d\d", iban)
    assert int(f"{iban[4:]}1314{iban[2:4]}".replace(" ", "")) % 97 == 1
    assert phone.startswith("+44 740")
    assert phonenumbers.is_possible_number(phonenumbers.parse(phone))


def test_an_e_mail_address_agrees_with_its_owners_name():
    name, *addresses = replaced("Dana Whitlock wrote from dana.whitlock@example.org, dwhitlock@example.org").values()
    given, family = name.lower().split()
    assert addresses == [f"{given}.{family}@example.org", f"{given[0]}{family}@example.org"]


def test_a_reference_that_spells_out_its_client_agrees_with_the_name():
    family, reference = replaced("Dear Ms Karimi\nOur ref: KARIMI/4471").values()
    assert re.fullmatch(rf"{family.upper()}/(?!4471)\d{{4}}", reference)


@pytest.mark.parametrize("ensure_ascii", [True, False])
def test_json_stays_json(ensure_ascii):
    record = {"employee": "Zoë Karimi", "phone": 2125550143, "note": "call\nKarimi", "نام": "آقای رضا کریمی"}
    changed = json.loads(anonymised(json.dumps(record, ensure_ascii=ensure_ascii)).input)
    assert changed.keys() == record.keys()
    assert all(changed[name] != record[name] for name in record)
    assert changed["note"] == f"call\n{changed['employee'].split()[1]}"


def test_keep_and_redact_work_for_a_suite_and_for_one_case():
    text = "Ada Lovelace and Ingrid Halvorsen advise the blue harbour project and Nightjar."
    own, other = outcomes(
        Case(input=text, keep=("Ingrid Halvorsen",), redact=("nightjar",)),
        text,
        keep=["ada lovelace"],
        redact=["Blue Harbour"],
    )
    assert [it.original for it in own.changes[0].replacements] == ["blue harbour", "Nightjar"]
    assert {"Ada Lovelace", "Ingrid Halvorsen", "blue harbour"} & {
        it.original for it in other.changes[0].replacements
    } == {"Ingrid Halvorsen", "blue harbour"}


def test_redact_wins_over_keep_and_reaches_scripts_without_spaces():
    assert list(replaced("合同由王小明签署", keep=["王小明"], redact=["王小明"])) == ["王小明"]


def test_keeping_a_firm_does_not_keep_its_peoples_addresses():
    assert list(replaced("Northwind: sara@northwind.example", keep=["Northwind"])) == ["sara@northwind.example"]


def surrogate(name, kind=Kind.PERSON, language="en"):
    mapping = Mapping("salt", vocabulary_of(language, Anonymising().name_model), set(), set())
    for one in name.split(", ") if kind is Kind.PERSON else ():
        mapping.names.introduce(one, "")
    return mapping.words_for(name, kind)


def test_a_name_of_either_gender_gets_another_such():
    given, _ = surrogate("Alex Quillfeather")
    assert given in set(names_of("en_US", "male")) & set(names_of("en_US", "female"))


def test_a_russian_man_stays_a_man_and_a_surname_that_does_not_decline_fits_anyone():
    given, family = surrogate("Илья Шмидт", language="ru")
    assert (given in names_of("ru_RU", "female"), family[-4:]) == (False, "енко")


def test_a_second_surname_stays_a_surname_and_a_genitive_stays_its_owners():
    given, first, _ = surrogate("María García López", language="es")
    assert (given in names_of("es_ES", "female"), first in names_of("es_ES", "family")) == (True, True)
    _, family, genitive = surrogate("Torben Quandt, Quandts", language="de")
    assert genitive == f"{family.removesuffix('s')}s"


@pytest.mark.parametrize("name", ["김민준", "王小明"])
def test_a_script_whose_family_names_are_one_character_is_kept(name):
    assert {script_of(word) for word in surrogate(name, Kind.TERM)} == {script_of(name)}


def test_a_tax_code_that_spells_its_owners_name_loses_its_letters():
    other = "".join(surrogate("BNCLRA90D45F205X", Kind.NATIONAL_ID))
    assert re.fullmatch(r"(?!BNC|...LRA)[A-Z]{6}\d\d[A-Z]\d\d[A-Z]\d{3}[A-Z]", other)


def test_a_street_stays_a_street_and_monsieur_is_no_initial():
    assert surrogate("Bahnhofstr. 3", Kind.ADDRESS, "de")[0].endswith("str")
    assert surrogate("г. Тверь, ул. Мира, д. 5", Kind.ADDRESS, "ru")[::2] == ["г", "ул", "д"]
    assert surrogate("M. Julien Moreau", language="fr")[0] == "M"
