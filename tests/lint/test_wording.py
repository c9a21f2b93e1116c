"""K2 by sense in six languages, and at no cost in any other."""

import pytest

from workshop import make_skill


@pytest.fixture
def rules_for(plugin, findings):
    def rules_for(description, body="1. 2. 3."):
        make_skill(plugin / "skills/pdf", description, body)
        return [one.rule.removeprefix("description-") for one in findings()]

    return rules_for


@pytest.mark.parametrize(
    "description",
    [
        "Fill PDF forms whenever the user attaches one.",
        "This skill should be used for filling the fields of PDF forms.",
        "Fills the fields of PDF forms. Triggers: form, sign, AcroForm.",
        'Fills the fields of PDF forms: "fill this in", "how do I sign it".',
        "Fills the fields of forms. Run before sending a contract.",
        "Use when you need to fill a form in your project. I/O is local.",
        "PDFの帳票に記入する。申請書の作成を頼まれた場合に使う。",
        "PDFの帳票に記入する。「私は申請したい」「記入して」などで起動。",
        "填写 PDF 表单。当用户上传表单时使用。",
        "填寫 PDF 表單，適用於各類申請。",
        "PDF 양식을 작성합니다. 사용자가 양식을 첨부할 때 사용하세요.",
        "Füllt PDF-Formulare aus, sobald der Nutzer eines anhängt.",
        "Fyller ut PDF-skjemaer. Bruk når du har et skjema som skal sendes.",
        "Remplit les champs des formulaires PDF pour une demande.",
        "Rellena los campos de formularios PDF.",
        "Vult de velden van een PDF-formulier in.",
        "Fyller i PDF-formulär och sparar dem för att skicka.",
        "Заполняет поля PDF-форм.",
        "กรอกแบบฟอร์ม PDF",
    ],
)
def test_sound_or_unknown_wording_costs_nothing(rules_for, description):
    assert rules_for(description) == []


@pytest.mark.parametrize(
    "description",
    [
        "Fills the fields of PDF forms.",
        "PDFの帳票に記入する。",
        "填写 PDF 表单的各个字段。",
        "PDF 양식의 필드를 작성합니다.",
        "Füllt die Felder von PDF-Formularen aus.",
        "Fyller ut feltene i PDF-skjemaer og lagrer dem på disk.",
    ],
)
def test_a_bare_topic_lacks_when(rules_for, description):
    assert rules_for(description) == ["lacks-when"]


@pytest.mark.parametrize(
    "description",
    [
        "You can use this to fill PDF forms.",
        "Helps you fill PDF forms when one is attached.",
        "I'll fill PDF forms when one is attached.",
        "私はPDFの帳票に記入します。申請のときに使う。",
        "我可以填写表单。当用户上传表单时使用。",
        "저는 양식을 작성합니다. 양식이 있을 때 사용하세요.",
        "Ich fülle die Formulare aus, wenn eines anhängt.",
        "Jeg fyller ut skjemaer og lagrer dem. Bruk når et er vedlagt.",
    ],
)
def test_first_and_second_person_are_found(rules_for, description):
    assert rules_for(description) == ["in-person"]


def test_a_description_too_short_to_tell_has_the_language_of_the_body(rules_for):
    assert rules_for("PDF forms", "Read the form, and fill it.") == ["lacks-when"]
    assert rules_for("Formulaires PDF", "Lire le formulaire et remplir les champs.") == []
