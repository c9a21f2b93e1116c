"""How many made-up secrets the masker hides, and how many ordinary prompts it alters, beside two maintained scanners.

Usage: python benchmarks/secret_masking.py CORPUS

CORPUS holds routing.jsonl, with a `query` in each row, and any number of evals.json files in skill-creator's format.
Install the scanners first: pip install detect-secrets kingfisher-secret-scanner. They only scan, and verify nothing.

The masker's rules were tuned on the tests' kinds of secret. HELD_OUT was written after that. A kind that has led to a
rule since then belongs in TUNED_LATER, and counts as missed.
"""

import json
import random
import sys
import tempfile
import time
from functools import cache
from pathlib import Path
from statistics import fmean

sys.path.insert(0, str(Path(__file__).parent.parent / "scripts"))
sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

from made_up_secrets import KINDS, made_up, shows
from skillgauge.text.masking import masked

SAMPLES_A_KIND = 20
HELD_OUT = {
    "Alibaba": "List the buckets as «LTAI‹alnum 20›»",
    "Algolia": "Reindex it; the admin key is «‹hex 32›»",
    "Asana": "Add the task with «2/‹digits 16›/‹digits 16›:‹hex 32›»",
    "Bitbucket": "Clone it with «ATBB‹alnum 24›‹HEX 8›»",
    "Buildkite": "Retry the job using «bkua_‹hex 40›»",
    "CircleCI": "Rerun it, «CCIPAT_‹alnum 22›_‹hex 40›»",
    "Cloudinary": "cloudinary://‹digits 15›:«‹url 27›»@shop",
    "Contentful": "Publish the entry with «CFPAT-‹url 43›»",
    "DeepL": "Translate it with «‹uuid›:fx»",
    "DeepSeek": "Ask the model through «sk-‹hex 32›»",
    "Dynatrace": "Pull the metrics: «dt0c01.‹UPPER 24›.‹UPPER 64›»",
    "Firebase": "Push the alert with «AAAA‹url 7›:APA91b‹url 134›»",
    "Google client secret": "The OAuth client has «GOCSPX-‹url 28›»",
    "Google refresh token": "Refresh it with «1//0‹url 100›»",
    "JFrog": "Upload the jar with «AKCp‹alnum 69›»",
    "LangSmith": "Trace it to «lsv2_pt_‹hex 32›_‹hex 10›»",
    "Okta": "curl -H 'Authorization: SSWS «00‹url 40›»' https://acme.example/api",
    "Pinecone": "Query the index with «pcsk_‹alnum 6›_‹alnum 63›»",
    "PlanetScale": "Open the branch with «pscale_pw_‹url 43›»",
    "SonarQube": "Scan it, «squ_‹hex 40›»",
    "xAI": "Compare it with «xai-‹alnum 80›»",
    "X": "Post it with «AAAAAAAAAAAAAAAAAAAAA‹alnum 30›%2B‹alnum 20›%3D‹alnum 50›»",
    "bare 64 hex": "Sign the request with «‹hex 64›»",
    "bare UUID": "Send the mail through Postmark with «‹uuid›»",
    "FTP URL": "Fetch ftp://backup:«‹word›»@files.example/dump.sql",
    "proxy": "HTTPS_PROXY=http://kim:«‹password›»@proxy.internal:3128 npm install",
    "Rails": "production:\n  secret_key_base: «‹hex 128›»",
    "WordPress": "define( 'AUTH_KEY', '«‹b64 30›|‹b64 30›»' );",
    "Maven": "mvn deploy -Dgpg.passphrase=«‹word›»",
    "systemd": 'Environment="SESSION_SECRET=«‹word›»"',
    "Windows": "net use Z: //files/share /user:kim «‹password›»",
    "C#": 'new NetworkCredential("kim", "«‹password›»")',
    "Playwright": "await page.fill('#password', '«‹password›»');",
    "form body": "curl -d 'username=kim&passwd=«‹word›»' https://shop.example/login",
    "plist": "<key>APIToken</key>\n<string>«‹alnum 14›1»</string>",
    "SNMP": "snmpwalk -v2c -c «‹word›» switch1",
    "qpdf": "qpdf --decrypt --password=«‹digits 8›» in.pdf out.pdf",
    "keytool": "keytool -list -storepass «‹word›»",
    "encryption key": "ENCRYPTION_KEY=«‹word›»",
    "two lines": "Username: kim\nPassword:\n«‹password›»",
    "in brackets": "Open the vault (password «‹password›») and list it",
    "quoted in a sentence": 'The archive has the password "«‹word›»"',
    "Spanish": "La contraseña es «‹password›», abre el informe",
    "Japanese key": "APIキー：«‹lower 20›» で取得して",
}
TUNED_LATER = {"encryption key", "quoted in a sentence"}


def detect_secrets(text):
    """Return what is found in a text as a file, with every plugin and with no check online."""
    from detect_secrets.core.scan import scan_file
    from detect_secrets.settings import default_settings

    with tempfile.NamedTemporaryFile("w", encoding="utf-8", suffix=".txt") as file, default_settings() as settings:
        settings.disable_filters("detect_secrets.filters.common.is_ignored_due_to_verification_policies")
        print(text, file=file, flush=True)
        return [found.secret_value for found in scan_file(file.name)]


@cache
def kingfisher_scanner():
    from kingfisher_sdk import Rules, Scanner

    return Scanner(Rules(confidence="low"))


def kingfisher(text):
    """Return what all its rules find, those of low confidence too."""
    return [found.secret for found in kingfisher_scanner().scan(text) if found.visible]


def caught(kinds, scan=None):
    """Tell of each sample whether it is caught. A scanner need only report anything, where the masker must hide it."""
    chance = random.Random(1)
    samples = [(kind, *made_up(kinds[kind], chance)) for kind in kinds for _ in range(SAMPLES_A_KIND)]
    if scan:
        return [bool(scan(text)) for _, text, _ in samples]
    return [kind not in TUNED_LATER and not shows(secret, masked(text)) for kind, text, secret in samples]


def ordinary_prompts(corpus):
    rows = map(json.loads, (corpus / "routing.jsonl").read_text(encoding="utf-8").splitlines())
    prompts = {row["query"] for row in rows}
    for file in corpus.rglob("evals.json"):
        saved = json.loads(file.read_bytes())
        prompts |= {case.get("prompt") for case in (saved.get("evals", ()) if isinstance(saved, dict) else saved)}
    return sorted(filter(None, prompts))


def main(corpus):
    prompts = ordinary_prompts(corpus)
    print(f"{len(KINDS)} kinds for tuning, {len(HELD_OUT)} held out, and {len(prompts):,} prompts")
    print("| Masker | Tuning | Held out | Held out, with ours | Prompts altered | First use |")
    for name, scan in {"skillgauge": None, "detect-secrets": detect_secrets, "Kingfisher": kingfisher}.items():
        started = time.process_time()
        (scan or masked)("Run it with DB_PASSWORD=otter")
        first_s = time.process_time() - started
        held_out = caught(HELD_OUT, scan)
        shares = map(fmean, (caught(KINDS, scan), held_out, list(map(max, caught(HELD_OUT), held_out))))
        altered = sum(bool(scan(prompt)) if scan else masked(prompt) != prompt for prompt in prompts)
        print(f"| {name} | {' | '.join(f'{share:.1%}' for share in shares)} | {altered} | {first_s:.2f} s |")
    print("Often missed:", ", ".join(kind for kind in HELD_OUT if fmean(caught({kind: HELD_OUT[kind]})) < 0.9))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
