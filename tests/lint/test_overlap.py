import json
import os
import random
import subprocess
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from skillgauge.catalog.frontmatter import parse_frontmatter
from skillgauge.catalog.skill import Misplacement, Skill
from skillgauge.lint.overlap import FLOOR_THRESHOLD, OVERLAPS_PER_SKILL, find_overlaps
from workshop import REPOSITORY, make_plugin

PLAIN = (
    "Extracts totals and due dates from invoices and writes a ledger entry. "
    "Use when the user asks to book a bill, reconcile payments, or check tax amounts."
)
TIGHT = (
    "Writes a summary of invoices in exactly three bullets of at most 20 words. Use only when the user supplies the "
    "source text. Never adds opinions, links or headings. Do not use for translation or legal advice."
)
JAPANESE = "請求書から金額と支払期限を抽出し、仕訳データを作成する。経費の精算や税額の確認を依頼されたときに使用する。"
CHINESE = "从发票中提取金额和付款期限，并生成记账凭证。当用户需要报销费用或检查税额时使用。"
KOREAN = (
    "청구서에서 금액과 납부 기한을 추출하고 분개 데이터를 생성합니다. 경비 정산이나 세액 확인을 요청할 때 사용합니다."
)
GERMAN = (
    "Liest Beträge und Fristen aus Rechnungen und erstellt Buchungen. Verwenden, wenn jemand Zahlungen prüfen möchte."
)
THAI = "ดึงยอดเงินและวันครบกำหนดจากใบแจ้งหนี้ ใช้เมื่อต้องการบันทึกบัญชี"


def skill(name, description, extra=""):
    text = f"---\nname: {name}\ndescription: {json.dumps(description, ensure_ascii=False)}\n{extra}---\n"
    return Skill(folder=Path("skills", name), front=parse_frontmatter(text))


def levels(a, b, names=("first", "second")):
    """The levels found for a pair, which must not depend on which of the two sorts first."""
    first, other = skill(names[0], a), skill(names[1], b)
    before, after = (
        [overlap.level for overlap in find_overlaps([replace(first, folder=Path(parent, first.name)), other])]
        for parent in "az"
    )
    assert before == after
    return before


def floored(overlaps):
    return {member.name for overlap in overlaps if overlap.level == "floor" for member in (overlap.a, overlap.b)}


def invented_texts(count):
    rng = random.Random(1)
    words = ["".join(rng.choices("bcdfgklmnprvz", k=3)) + "o" + rng.choice("kmpx") for _ in range(1500)]
    return [". ".join(" ".join(rng.sample(words, 7)) for _ in range(3)) + "." for _ in range(count)]


@pytest.mark.parametrize("text", [PLAIN, TIGHT, JAPANESE, CHINESE, KOREAN, GERMAN, THAI, "Helps.", "Never lies."])
def test_a_copy_is_a_floor_worth_nothing(text):
    (overlap,) = find_overlaps([skill("one", text), skill("two", text)])
    assert overlap.level == "floor"
    assert 1 - (overlap.similarity - FLOOR_THRESHOLD) / FLOOR_THRESHOLD == 0
    assert overlap.claim
    assert overlap.claim.removesuffix("…") in text


@pytest.mark.parametrize(
    ("text", "paraphrase"),
    [
        (PLAIN, " ".join(reversed(PLAIN.split(". ")))),
        (PLAIN, PLAIN.upper()),
        (PLAIN, PLAIN.replace("Extracts", "Pulls").replace("writes", "creates").replace("check", "verify")),
        (PLAIN, PLAIN.replace("Extracts", "Extracting").replace("invoices", "an invoice").replace("entry", "entries")),
        (PLAIN, PLAIN + " Saves the Finance team hours of dull typing."),
        (PLAIN, PLAIN + " Do not guess."),
        (
            PLAIN,
            "Use this skill whenever someone wants to verify tax sums, reconcile a payment or book bills. "
            "It pulls due dates and totals from an invoice and records a ledger entry.",
        ),
        (TIGHT, TIGHT.replace("Writes", "Produces").replace("links or headings", "headings or links")),
        (
            JAPANESE,
            "税額のチェックや経費の精算を頼まれた場合に使います。請求書から支払期限と金額を取得して、仕訳データを生成します。",
        ),
        (JAPANESE, JAPANESE + "毎日の作業が楽になります。"),
        (CHINESE, "当用户想要审核税额或报销费用时使用。从发票中抽取付款期限和金额，并创建记账凭证。"),
        (
            KOREAN,
            "세액 점검이나 경비 정산을 요청할 때 사용한다. "
            "청구서에서 납부 기한과 금액을 추출하여 분개 데이터를 작성한다.",
        ),
        (
            GERMAN,
            "Nutzen, sobald jemand eine Zahlung überprüfen möchte. Liest Fristen und Beträge aus einer Rechnung "
            "und erzeugt Buchungen.",
        ),
        (THAI, " ".join(reversed(THAI.split()))),
        ("Formats SQL queries.", "Ｆｏｒｍａｔｓ ＳＱＬ queries"),
    ],
)
def test_a_light_paraphrase_is_a_floor(text, paraphrase):
    assert levels(text, paraphrase) == ["floor"]
    assert find_overlaps([skill("a", text), skill("b", paraphrase)])[0].similarity > FLOOR_THRESHOLD


@pytest.mark.parametrize("frame", ["{}: ", "Run /{} to start. ", "The {} skill is for accountants. "])
@pytest.mark.parametrize("names", [("book-bills", "ledger-helper"), ("tally", "abacus")])
def test_the_skills_own_name_tells_nothing_apart(frame, names):
    assert levels(*(frame.format(name) + PLAIN for name in names), names) == ["floor"]


def test_a_copy_that_keeps_the_originals_name_is_a_floor():
    text = f"{PLAIN} Also runs on /money-desk."
    assert levels(text, f"{text} Saves hours.", ("money-desk", "other-one")) == ["floor"]


@pytest.mark.parametrize(
    ("frame", "first", "other"),
    [
        ("Scaffolds a new {} service with migrations, health checks, metrics and a Dockerfile.", "Ktor", "Spring Boot"),
        ("Reads {0} files and extracts text, tables and metadata. Use when given a {0} file.", "PDF", "Excel"),
        ("Deploys the service to {}, runs smoke tests and posts the result to the channel.", "staging", "production"),
        ("Trains, tunes and saves classification models with {}.", "scikit-learn", "pytorch-lightning"),
        ("Upgrades the build scripts, linters and lock files to Python {}.", "2", "3"),
        ("Finds leaks, races and slow loops in {} code and explains them.", "C++", "C#"),
        ("{} backup archives with the team key and logs the checksum.", "Signs", "Seals"),
        ("Converts {} and keeps headings, tables and footnotes.", "Markdown to HTML", "HTML to Markdown"),
        ("Composes background music for a scene when there is {} video, at a set length and tempo.", "a", "no"),
        ("Archives the {}, then mails a summary of each invoice and receipt to finance.", "invoice", "receipt"),
        (PLAIN.replace("invoices", "{}"), "invoices", "receipts"),
        (TIGHT.replace("invoices", "{}"), "invoices", "contracts"),
        (JAPANESE.replace("請求書", "{}"), "請求書", "領収書"),
        ("{}ファイルを読み込み、本文と表を抽出して要約する。内容の確認を依頼されたときに使う。", "PDF", "Excel"),
        ("アプリを{}環境にデプロイし、動作確認の結果をチャットに通知する。", "ステージング", "本番"),
        ("{}翻訳し、用語集に合わせて表記を統一する。", "英語を日本語に", "日本語を英語に"),
        ("分析{}篇小说的结构、人物和节奏，并给出修改建议。", "长", "短"),
        (CHINESE.replace("发票", "{}"), "发票", "收据"),
        (KOREAN.replace("청구서", "{}"), "청구서", "영수증"),
        (GERMAN.replace("Rechnungen", "{}"), "Rechnungen", "Verträgen"),
    ],
)
def test_a_template_with_its_deciding_word_swapped_is_no_floor(frame, first, other):
    assert "floor" not in levels(frame.format(first), frame.format(other))


@pytest.mark.parametrize("names", [("pdf", "excel"), ("scikit-learn", "pytorch-lightning")])
def test_a_name_that_is_the_subject_still_decides(names):
    assert "floor" not in levels(*(f"Loads and cleans tables of figures with {name}." for name in names), names)


def test_rewording_does_not_hide_a_swapped_subject():
    a = "Extracts totals and due dates from invoices, and writes a ledger entry with tax amounts for the auditor."
    b = "Creates ledger entries with tax amounts for the auditor, and pulls due dates and totals from receipts."
    assert "floor" not in levels(a, b, ("invoice-entry", "receipt-entry"))


def test_without_a_telling_name_the_opening_words_are_the_subject():
    a = "Backs up the postgres database nightly, verifies the dump and uploads it to storage."
    assert "floor" not in levels(a, a.replace("postgres", "mysql").replace("verifies the dump", "checks the dumps"))


def test_names_decide_between_two_subjects_that_both_texts_mention():
    frame = "Drafts {0} letters for tenants. Knows how welcome letters differ from notice letters, and files them {1}."
    assert "floor" not in levels(
        frame.format("welcome", ""), frame.format("notice", "too, as letters"), ("welcome", "notice")
    )


def test_a_qualifier_that_the_name_repeats_narrows_the_claim():
    assert levels(PLAIN, PLAIN.replace("invoices", "scanned invoices"), ("bills", "scanned-bills")) == ["warning"]


@pytest.mark.parametrize(
    ("a", "b"),
    [
        (f"{PLAIN} For foreign currency, use second.", PLAIN),
        (f"{PLAIN} Not for paper originals.", f"{PLAIN} Not for email attachments."),
        (f"{PLAIN} Do not use for refunds.", f"{PLAIN} Also covers refunds."),
        (f"{PLAIN} Only for staging.", PLAIN),
        (f"{TIGHT} For older records, see second.", f"{TIGHT} For recent records, see first."),
        (f"{JAPANESE}外貨建ての場合は代わりに second を使う。", JAPANESE),
        (f"{JAPANESE}紙の原本には使わない。", f"{JAPANESE}電子メールには使わない。"),
        (f"{CHINESE}不适用于退款。", f"{CHINESE}也处理退款。"),
    ],
)
def test_a_boundary_that_tells_two_apart_lifts_the_floor(a, b):
    assert "floor" not in levels(a, b)


def test_a_shared_claim_is_a_warning_that_quotes_it():
    a = skill("usage", "Reports sales by region, API error rates and cache hit ratios from the warehouse.")
    b = skill("health", "Shows live API error rates, queue depth and cache hit ratios for an outage.")
    (overlap,) = find_overlaps([a, b, skill("bills", PLAIN)])
    assert (overlap.level, {overlap.a, overlap.b}) == ("warning", {a, b})
    assert overlap.claim == "API error rates; cache hit ratios"


def test_a_japanese_claim_is_quoted_in_whole_words():
    (overlap,) = find_overlaps(
        [skill("a", JAPANESE), skill("b", "経費の精算を承認し、請求書から金額と支払期限を通知する。")]
    )
    assert overlap.level == "warning"
    assert overlap.claim == "請求書から金額と支払期限; 経費の精算"


def test_pointing_at_a_sibling_does_not_import_its_claims():
    a = "Draws charts from survey answers. For totals, due dates, invoices, ledger entries or tax amounts, use second."
    assert levels(a, PLAIN) == []


def test_siblings_that_are_named_for_different_products_get_no_warning():
    frame = "Adds retries, timeouts and health probes to {} consumers."
    assert find_overlaps([skill("kafka", frame.format("Kafka")), skill("pulsar", frame.format("Pulsar"))]) == []
    assert levels(frame.format("Kafka"), frame.format("Pulsar")) == ["warning"]


def test_siblings_that_share_only_a_repeated_name_get_no_warning():
    a = "Installs Blue Heron. Blue Heron hooks, Blue Heron keys, folders, paths, shells, tokens, themes, fonts, logs."
    b = "Bills Blue Heron. Blue Heron invoices, Blue Heron refunds, taxes, quotes, ledgers, coupons, seats, plans."
    assert levels(a, b) == []


def test_siblings_that_hand_requests_to_each_other_get_no_warning():
    a, b = "Writes a welcome email sequence for buyers.", "Writes a cold email sequence for prospects."
    assert levels(a, b) == ["warning"]
    assert levels(f"{a} For prospects, see second.", f"{b} For buyers, see first.") == []


@pytest.mark.parametrize(
    "frame",
    [
        "{} Use when the user asks for it.",
        "{} Never edits source files, adds opinions or calls the network. Do not use for translation or legal advice.",
    ],
)
def test_a_shared_frame_or_shared_prohibitions_are_no_overlap(frame):
    assert levels(frame.format("Plans weekly meals."), frame.format("Tunes database indexes.")) == []


def test_unrelated_japanese_skills_are_no_overlap():
    assert levels(JAPANESE, "会議の録音から議事録を作成する。ユーザーに文字起こしを依頼されたときに使用する。") == []


def test_when_to_use_is_compared_too():
    a, b = (skill(name, "Deploys the service.", f"when_to_use: For {name} releases\n") for name in ("beta", "stable"))
    assert not floored(find_overlaps([a, b]))


def test_skills_that_the_model_is_not_offered_are_left_out():
    hidden = skill("hidden", PLAIN, "disable-model-invocation: true\n")
    sound = skill("sound", PLAIN)
    misplaced = Skill(folder=Path("deep"), front=sound.front, misplaced=Misplacement(reason="deep", fix=""))
    assert find_overlaps([sound, hidden, misplaced]) == []


def test_many_copies_each_get_a_floor_and_few_overlaps():
    overlaps = find_overlaps([skill(f"copy-{number}", PLAIN) for number in range(500)])
    assert len(floored(overlaps)) == 500
    assert (
        max(Counter(member for overlap in overlaps for member in (overlap.a, overlap.b)).values()) <= OVERLAPS_PER_SKILL
    )


def test_every_twin_is_found_in_a_large_group():
    texts = invented_texts(2100)
    group = [skill(f"lone-{number}", text) for number, text in enumerate(texts[100:])]
    for number, text in enumerate(texts[:100]):
        variants = [
            text,
            f"{text} Saves hours.",
            ". ".join(reversed(text[:-1].split(". "))),
            f"{text} Team {number} owns it.",
        ]
        group += [skill(f"twin-{number}-{place}", variant) for place, variant in enumerate(variants)]
    assert floored(find_overlaps(group)) == {member.name for member in group if member.name.startswith("twin")}


def test_one_twin_is_found_among_many_templates():
    group = [skill(f"plain-{number}", PLAIN.replace("invoices", f"X{number} forms")) for number in range(2000)]
    twin = skill("twin", PLAIN.replace("invoices", "X777 forms").replace("writes", "creates") + " Saves hours.")
    overlaps = find_overlaps([*group, twin])
    assert floored(overlaps) == {"plain-777", "twin"}
    assert (
        max(Counter(member for overlap in overlaps for member in (overlap.a, overlap.b)).values()) <= OVERLAPS_PER_SKILL
    )


def test_every_padded_copy_of_one_original_gets_a_floor():
    fillers = [text.split(". ")[0] for text in invented_texts(400)]
    group = [
        skill("original", PLAIN),
        *(skill(f"copy-{number}", f"{PLAIN} {text}.") for number, text in enumerate(fillers)),
    ]
    assert len(floored(find_overlaps(group))) == len(group)


PIECES = st.sampled_from([*"ab -./,;'(の請書。금을กé→İ", "not ", "use ", "s-1 ", "to ", "ledger ", "tax "])


@given(st.lists(st.lists(PIECES).map("".join) | st.text(), max_size=5), st.randoms())
def test_any_text_gives_the_same_overlaps_in_any_order(texts, rng):
    group = [skill(f"s-{number}", text) for number, text in enumerate([*texts, *(f"{text} ab" for text in texts)])]
    overlaps = find_overlaps(group)
    rng.shuffle(group)
    assert find_overlaps(group) == overlaps
    assert all((FLOOR_THRESHOLD if overlap.level == "floor" else 0) < overlap.similarity <= 1 for overlap in overlaps)


def test_the_hash_seed_changes_nothing(tmp_path):
    rng = random.Random(2)
    words = " ".join(invented_texts(3)).split()
    make_plugin(tmp_path, {f"s{number}": " ".join(rng.sample(words, 12)) for number in range(300)})
    program = (
        "import pathlib; from skillgauge.catalog.discover import discover; "
        "from skillgauge.lint.overlap import find_overlaps; "
        "[print(o.a.name, o.b.name, o.level, o.similarity, o.claim) "
        "for o in find_overlaps(discover(pathlib.Path()).skills)]"
    )
    environment = {**os.environ, "PYTHONPATH": str(REPOSITORY / "scripts")}
    first, second = (
        subprocess.check_output(
            [sys.executable, "-c", program], cwd=tmp_path, env=environment | {"PYTHONHASHSEED": seed}
        )
        for seed in "12"
    )
    assert first == second != b""
