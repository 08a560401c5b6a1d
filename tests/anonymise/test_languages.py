from itertools import islice

import numpy as np
import pytest

from anonymise import vocabulary
from anonymise.folding import fold
from anonymise.languages import languages_of
from anonymise.model import fitting
from anonymise.model.tagger import load_name_model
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
        ("jamba-1.5-large", "en", []),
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


@pytest.mark.parametrize(
    ("text", "people"),
    [
        ("Die Nebenklägerin Özkaya schrieb dem Insolvenzverwalter Küppers.", ["Özkaya", "Küppers"]),
        ("Bitte senden Sie das an Frau Richter. Der Richter hat entschieden.", ["Richter"]),
        ("Dem folgt der Senat nicht (vgl. Medicus, NJW 2004, 65; Staudinger/Emmerich, BGB, 2. Aufl., § 535).", []),
        ("ich hab gestern mit sabine telefoniert", ["sabine"]),
        ("Estimado Sr. De la Fuente:\nEl Prestatario pagará al Prestamista.", ["De la Fuente"]),
        ("La société Kerloc vend les articles au Preneur.", []),
        ("Beste dispatch,\nDe zending is vandaag niet aangekomen.\nMet vriendelijke groet,\nParcelGo", []),
        ("Груз для Зильбера отправили из Аризоны в Венгрию, а Заказчик оплатил Услуги.", ["Зильбера"]),
        ("بسم الله الرحمن الرحیم\nدیروز با تورج زرگنده درباره شرکت پرهام صحبت کردم.", ["تورج زرگنده"]),
        ("نامه را اشتاینر امضا کرد و به هامبورگ فرستاد.", ["اشتاینر"]),
    ],
)
def test_people_go_and_roles_places_firms_and_cited_authors_stay(text, people):
    (outcome,) = outcomes(text)
    assert [it.original for change in outcome.changes for it in change.replacements] == people


def test_the_shipped_last_layer_tells_the_names_in_its_own_sentences():
    """It would not after a change to the graph or the encoder, until it is fitted again."""
    model = load_name_model(Anonymising().multilingual_model)
    texts = list(islice(fitting.sentences("ru_RU"), 25))
    words = [
        (word.person > 0.5, labels[word.start] == 1)
        for (_, labels), tagged in zip(texts, model.tag([text for text, _ in texts]), strict=True)
        for word in tagged
    ]
    assert sum(found != wanted for found, wanted in words) < 0.1 * sum(wanted for _, wanted in words)


def test_fitting_recovers_labels_that_the_rows_determine():
    labels = np.arange(200) % 4
    rows = (5 + np.eye(4)[labels] * [1, 10, 100, 0.1] + np.random.default_rng(0).normal(0, 0.01, (200, 4))).astype("f")
    head = fitting.fit(rows, labels)
    assert ((rows @ head["weight"] + head["bias"]).argmax(axis=1) == labels).all()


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
