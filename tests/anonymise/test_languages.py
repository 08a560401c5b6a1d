import pytest

from anonymise import vocabulary
from anonymise.folding import fold
from anonymise.languages import languages_of
from anonymise.recognisers import people
from anonymise.word_lists import names_of
from heldout.config.suite import Anonymising
from heldout.errors import BadInput
from tests.support.anonymising import outcomes, replaced


@pytest.mark.parametrize(
    ("text", "main", "unmeasured"),
    [
        ("Die Miete wurde nicht bezahlt.", "de", []),
        ("Le loyer n'a pas été payé.", "fr", []),
        ("El alquiler no ha sido pagado.", "es", []),
        ("De huur is niet betaald.", "nl", []),
        ("اجاره این ماه پرداخت نشده است.", "fa", []),
        ("Аренда за этот месяц не оплачена.", "ru", []),
        ("Tove Lindqvist, Wojciech Brzeziński, Oyelaran Fash\nfoo_bar = np.zeros(3)  # 5 μΩ", "en", []),
        ("Czynsz za ten miesiąc nie został zapłacony.", "pl", ["pl"]),
        ("Оренду за цей місяць не сплачено.", "uk", ["uk"]),
        ("لم يتم دفع الإيجار في هذا الشهر.", "ar", ["ar"]),
        ("Please reply to the tenant who wrote this to us today:\nO aluguel deste mês não foi pago.", "en", ["pt"]),
    ],
)
def test_a_cases_languages_are_told_from_its_text(text, main, unmeasured):
    assert languages_of([fold(text)], [text]) == (main, frozenset(unmeasured))


@pytest.mark.parametrize(
    ("text", "name", "locale"),
    [
        ("Die Kündigung des Mieters Torben Quandt ist beim Vermieter eingegangen.", "Torben Quandt", "de_DE"),
        ("Le bail a été signé par Maëlle Kerbrat pour la Société.", "Maëlle Kerbrat", "fr_FR"),
        ("El Arrendador entregó las llaves a Nerea Olabarri.", "Nerea Olabarri", "es_ES"),
        ("De Verhuurder heeft de sleutel aan Femke Oosterhuis gegeven.", "Femke Oosterhuis", "nl_NL"),
    ],
)
def test_a_surrogate_is_in_the_cases_language(text, name, locale):
    ((original, surrogate),) = replaced(text).items()
    assert original == name
    assert surrogate.split()[1] in names_of(locale, "family")


def test_a_russian_name_is_one_person_in_every_grammatical_case():
    changes = replaced("Счёт выставила Ольга Тарханова. Ответ направлен Ольге Тархановой.")
    (given, family), declined = changes["Ольга Тарханова"].split(), changes["Ольге Тархановой"]
    assert declined == f"{given[:-1]}е {family[:-1]}ой"
    assert "Тархан" not in family


@pytest.mark.parametrize(
    ("text", "needed"),
    [
        ("Ask Tove Lindqvist.", "name_model"),
        ("Maaike van de Velde\nSales manager\nhttps://example.org/", "name_model"),
        ("Ответ направлен Ольге Тархановой.", "multilingual_model"),
        ("Die Miete hat Torben Quandt nicht bezahlt.", "multilingual_model"),
        ("اجاره را بهرنگ توانگر پرداخت نکرد.", "multilingual_model"),
    ],
)
def test_only_the_model_that_a_language_needs_is_loaded(monkeypatch, text, needed):
    loaded, load = set(), people.load_name_model
    for module in (people, vocabulary):
        monkeypatch.setattr(module, "load_name_model", lambda name, *rest: loaded.add(name) or load(name, *rest))
    vocabulary.vocabulary_of.cache_clear()
    assert replaced(text)
    assert loaded == {getattr(Anonymising(), needed)}


def test_a_multilingual_model_that_cannot_load_is_an_error(tmp_path):
    with pytest.raises(BadInput, match=r"could not be loaded.*`anonymise.multilingual_model`"):
        outcomes("Ответ направлен Ольге.", multilingual_model=str(tmp_path))
