"""K2 by sense in six languages, and at no cost in any other."""

import pytest

from rule_cases import sibling
from workshop import make_skill


@pytest.fixture
def rules_for(plugin, findings):
    def rules_for(description, body="1. 2. 3."):
        make_skill(plugin / "skills/pdf", description, body)
        return [finding.rule.removeprefix("description-") for finding in findings()]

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
        "Draws forms. You should use this skill when the user asks for one.",
        "You MUST use this before signing a form.",
        "Füllt Formulare aus. Du solltest den Skill verwenden, wenn eines anhängt.",
        "Fyller ut skjemaer. Du skal bruke den når et er vedlagt.",
        "帳票に記入する。あなたは申請のときに必ずこれを使う。",
        "A tenant gets notice from the landlord. Checks the form and the deadline.",
        "The customer disputes a charge. Gathers the receipts.",
        "The nightly build is red. Finds the commit behind it.",
        "Checks the deadline. The tenant has received a notice.",
        "Lost the receipt? Rebuilds it from the bank statement.",
        "Mieter erhält eine Kündigung und will wissen, ob sie wirksam ist. Prüft Form und Frist.",
        "Der Vermieter kündigt wegen Eigenbedarf. Prüft Form und Frist.",
        "Leietakeren har fått oppsigelse fra utleier. Sjekker form og frist.",
        "解約通知が届いた。書式と期限を確かめる。",
        "租客收到解约通知，核对格式和期限。",
        "세입자가 해지 통보를 받았다. 형식과 기한을 확인한다.",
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
        "A small library that has helpers for the fields of forms.",
        "This skill is responsible for the fields of forms.",
        "Ensures forms are filled with the right values.",
        "Fills the fields of forms. The output is flattened.",
        "AcroForm is a format for the fields of forms.",
        "Prüfung der Felder von Formularen mit Blick auf die Frist.",
        "Formulare mit Feldern und Unterschrift.",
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
        "You should use this when a form is attached. I will fill it.",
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


@pytest.mark.parametrize(
    ("name", "description", "rules"),
    [
        ("miete", "Ablauf-Skill zu miete. Nutzt Gesetzestext und geprüfte Quellen.", ["lacks-when"]),
        ("pacht-bei-verzug", "Ablauf-Skill zu pacht bei verzug. Nutzt Gesetzestext und Quellen.", ["lacks-when"]),
        ("recht-bei-kuendigung", "Ablauf-Skill für den Fall Recht bei Kündigung.", ["lacks-when"]),
        ("team-checks-before-release", "The steps of Checks Before Release.", ["lacks-when"]),
        ("lease-review", "Use this skill when the user needs lease review.", ["lacks-what"]),
        ("pacht-bei-verzug", "Prüft die Pacht bei Verzug, wenn der Pächter nicht zahlt.", []),
        ("lease-review", "Use when the user needs a lease review or a rent check.", []),
    ],
)
def test_the_skills_own_name_says_neither_what_nor_when(findings, name, description, rules):
    found = findings({"SKILL.md": None, **sibling(name, description)})
    assert [finding.rule.removeprefix("description-") for finding in found] == rules


def test_a_description_too_short_to_tell_has_the_language_of_the_body(rules_for):
    assert rules_for("PDF forms", "Read the form, and fill it.") == ["lacks-when"]
    assert rules_for("Formulaires PDF", "Lire le formulaire et remplir les champs.") == []
