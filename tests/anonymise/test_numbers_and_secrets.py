"""The patterns alone, with no name model. What must be found stands in «», and nothing else may be."""

import re

import pytest

from anonymise.folding import fold
from anonymise.recognisers.fields import Fields
from anonymise.recognisers.numbers import find_broken_numbers, find_numbers
from anonymise.recognisers.replies import in_transcript
from anonymise.recognisers.secrets import find_secrets
from anonymise.spans import merge

KEY = "Zk2Lm9xw41aaQ8sT1vW4yZ7b"
LABELLED = [
    "Companies House no. «SC203918»,\n"
    "SRA number «620391», D-U-N-S «20-391-8847», SKU number 2039188. N.º de socio «4471»",
    "GST Reg : «001620391884», GST 6% 1.02",
    "Zählernummer «1ESY1160512», vestigingsnummer «000041827356», Rechnungsnummer 203918, Kunden-Bestellnummer 551234",
    "Amtsgericht Kiel VR «4471». Inscrita en el Registro Mercantil de Soria, Tomo 412, Hoja «SO-20391»",
    "> RCS de Lyon sous le numéro\n> «420 391 884». Telefon: «04321/38 636-0», тел. «8 (916) 203-91-88»",
    "HRB «203918», registered in Ireland under number «482913». Policy no. 2023/24",
    "Kd.-Nr. «7730418», Pers.-Nr. «009921», SV-Nummer «12 030481 K 507»",
    "N° SS : «2 71 03 33 063 114 25». Référence client : «CL-204817»",
    "¿Su número de cliente? D.N.I.: «41.302.877-K», CUIT «27-30418822-4»",
    "BSN: «2041.88.317», debiteurnummer «48120»",
    "Паспорт «40 12 № 771204», выдан 04.05.2012",
    "PAN: «BKRPM4471H», TFN «871 204 339», Medicare number «3204 18877 2»",
    "Customer ID «4471» 12 March 2024, employee no «5520» 2500 gross",
    "«SE203918847701» «DK20391884» «PT503918847» «NO 920 391 884 MVA» «29BKRPM4471H1Z3» «20.391.884/0001-77»",
    "Org.nr «559203-9188», NIP: «720-391-88-47», IČO «20391884», RCS Lyon «420 391 884», C.I.F. «B-20391884»",
]
BROKEN = [
    "Phone:\n«60-\n20-39-18» or call me on «(64)\n2039-1884»",
    "Tel: «555 0143»\n2024 was a good year. Phone: «467 3395»\n25 units were sent",
    "My account number is «7730\n4188» and my customer\nnumber is «55209134».",
    "Write to «orla.\nfinch@example.org», card «5555 5555\n5555\n4444»",
    f"key «sk-{KEY}\n{KEY[::-1]}» and password:\n«Maple#Tree77»",
    "Account number «77304188»\n2500 was paid",
]
ASKED = [
    "Agent: Which account?\nCaller: «60412298»\nAgent: And the code we texted you?\nCaller: «482913»",
    "Bot: Wie lautet Ihre Zählernummer?\nKunde: «4 4 7 1 2 0»\nBot: Und der Stand?\nKunde: 48213",
    "Agent: What is your rewards number?\nCaller: «ofinch1»\nAgent: And your order number?\nCaller: 88213345",
    "Бот: Укажите номер телефона\nКлиент: «8 (916) 203-91-88»",
    "[09:14] Agent: May I have your member number please\n[09:15] Caller: «55209134»",
    "Agent: Your policy number?\nCaller: Hold on\nAgent: Take your time.\nCaller: found it, «55209134»",
    '[{"role": "assistant", "content": "Wat is uw klantnummer?"}, {"role": "user", "content": "«55209134»"}]',
    "Please provide your account number in writing\n4500 words at most",
]
SECRETS = [
    "The login is admin / «Birch#88». Temporary password for ofinch: «Xy7!kq2m». The login is down/broken.",
    "DB_PASS=«Maple77» JWT_SECRET=«overthehills» password=«p@s;w0&x» user=root",
    "mysql -u root -p«Maple77» ledger; CREATE USER app IDENTIFIED BY '«Birch88»';",
    f'<password>«Maple77»</password><add key="ApiKey" value="«{KEY}»"/>',
    "- name: SMTP_PASSWORD\n  value: «Maple77»",
    f"Cookie: theme=dark; sid=«{KEY}»; lang=en",
    f"GET /back?code=«{KEY}»&page=2 https://«{KEY}»@errors.example.org/12",
    f"Invalid API key provided: «{KEY}». The wifi password is «bluewalrus».",
    f"SECRET_KEY = '«k#2!m9x(w41a)aq8$st1»' and «pplx-{KEY}»",
]
FIGURES = [
    "VAT 12500000, mobile allowance 1250000, up +1 250 000. هزینه تلفن ۱۲۵۰۰۰۰۰",
    "Das ist ein 500-Euro-Schein, nie 100 mehr. Precio CIF 12500. Tax code 1257L at 20240501100000",
    "token_count=88 tokenizer=cl100k_base password: invalid. Token expired at 2024-05-01T10:00:00Z",
    f"Tests pass: 120. The primary key is {KEY}. My password is expired. Key file plan_2024_Q3_v2.xlsx",
]


@pytest.mark.parametrize("marked", [*LABELLED, *BROKEN, *ASKED, *SECRETS, *FIGURES])
def test_what_is_marked_is_found_and_nothing_else_is(marked):
    text = fold(re.sub("[«»]", "", marked))
    spans = [*find_numbers(text), *find_broken_numbers(text), *find_secrets(text)]
    spans += in_transcript(text, Fields(find_numbers))
    assert [span.of(text) for span in merge(spans)] == re.findall("(?s)«(.*?)»", marked)
