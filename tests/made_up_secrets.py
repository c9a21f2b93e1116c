"""Secrets of many kinds, in the texts that carry them. Each is made at run time, so that no token is committed."""

import base64
import random
import re
import string
import uuid

_ALPHABETS = {
    "alnum": string.ascii_letters + string.digits,
    "url": string.ascii_letters + string.digits + "-_",
    "b64": string.ascii_letters + string.digits + "+/",
    "hex": "0123456789abcdef",
    "HEX": "0123456789ABCDEF",
    "lower": string.ascii_lowercase + string.digits,
    "UPPER": string.ascii_uppercase + "234567",
    "letters": string.ascii_lowercase,
    "digits": string.digits,
}
_WORDS = ("otter", "maple", "harbor", "violet", "canyon", "pepper", "lantern", "falcon", "meadow", "copper", "walnut")

# The secret stands between « and ». Inside it, ‹hex 32› is 32 characters of that alphabet; `_part` has the other parts.
KINDS = {
    "Anthropic key": "Call the API with «sk-ant-api03-‹url 93›AA» and sum it up",
    "OpenAI key": "use «sk-proj-‹url 74›» for embeddings",
    "AWS key id": "The deploy user is «AKIA‹UPPER 16›»",
    "AWS secret, bare": "Upload it to S3 with «‹b64 40›» please",
    "AWS secret, named": "aws_secret_access_key = «‹b64 40›»",
    "GitHub token": "git clone https://«ghp_‹alnum 36›»@github.com/acme/shop",
    "GitHub fine-grained token": "Open a PR using «github_pat_‹alnum 22›_‹alnum 59›».",
    "GitLab token": "mirror it («glpat-‹url 20›»)",
    "Slack token": "Post as «xoxb-‹digits 12›-‹digits 13›-‹alnum 24›»",
    "Slack webhook": "Send it to https://hooks.slack.com/services/«T‹UPPER 8›/B‹UPPER 10›/‹alnum 24›»",
    "Stripe key": "Refund it with «sk_live_‹alnum 24›»",
    "Google key": "https://maps.example/geocode?address=Oslo&key=«AIza‹url 35›»",
    "SendGrid key": "Mail the list via «SG.‹url 22›.‹url 43›»",
    "Twilio key": "Text them from «SK‹hex 32›»",
    "Mailgun key": "Our sender is «key-‹hex 32›»",
    "Shopify token": "Export the orders, «shpat_‹hex 32›»",
    "npm token": "//registry.example/:_authToken=«npm_‹alnum 36›»",
    "Telegram token": "Reply through the bot «‹digits 10›:AA‹url 33›»",
    "Azure storage key": "DefaultEndpointsProtocol=https;AccountName=shop;AccountKey=«‹b64 86›==»;EndpointSuffix=x",
    "Datadog key": "My Datadog API key is «‹hex 32›», chart the errors",
    "Heroku key": "Restart the dyno. Token for Heroku: «‹uuid›»",
    "JWT": "Why is «‹jwt›» refused?",
    "Basic auth": "curl -H 'Authorization: Basic «‹basic›»' https://api.example",
    "Bearer token": 'curl -H "Authorization: Bearer «‹lower 24›»" https://api.example',
    "cookie": "Replay it with Cookie: «sid=‹lower 26›; theme=dark»",
    "API key header": "Send X-Api-Key: «‹hex 24›» with it",
    "variable": "Run it with DB_PASSWORD=«‹password›» and report",
    "variable, a word": "export PGPASSWORD=«‹word›»",
    "variable, quoted": 'SMTP_PASS="«‹word› ‹word›»" make send',
    "database URL": "Connect to postgres://app:«‹password›»@db.internal:5432/shop",
    "URL with no user": "redis://:«‹alnum 12›»@cache:6379/0 is slow",
    "connection string": "Server=db;User Id=sa;Pwd=«‹password›»;Encrypt=true",
    "query parameter": "Fetch https://api.example/v1/items?access_token=«‹hex 20›»&page=2",
    "JSON": 'Fix {"user": "kim", "password": "«‹word›»"}',
    "JSON in JSON": '{"body": "{\\"client_secret\\": \\"«‹lower 14›»\\"}"}',
    "after an escaped line end": '{"text": "first\\npassword=«‹password›»\\nlast"}',
    "YAML": "db:\n  password: «‹word›»\n  port: 5432",
    "INI": "[mail]\npassphrase = «‹word› ‹word› ‹word›»\nport = 25",
    "XML": "<server><password>«‹word›»</password></server>",
    "Kubernetes": "- name: DB_PASSWORD\n  value: «‹password›»",
    "PHP": "define('DB_PASSWORD', '«‹password›»');",
    "Python": 'client = Client(api_key="«‹letters 20›»")',
    "Markdown": "**Password:** `«‹password›»`",
    "flag": "Run login --password «‹word›» first",
    "curl user": "curl -u kim:«‹password›» https://api.example",
    "mysql": "mysql -u root -p«‹password›» shop",
    "sshpass": "sshpass -p '«‹password›»' ssh kim@host",
    "SQL": "CREATE USER kim IDENTIFIED BY '«‹word›»';",
    "netrc": "machine api.example login kim password «‹alnum 10›1»",
    "sentence": "My password is «‹word›», so unlock the PDF",
    "longer sentence": "The password for the staging database is «‹password›» if you need it",
    "user and password": "Log in with admin / «‹password›» and export the list",
    "Japanese": "パスワードは«‹password›»です。PDFを開いて",
    "Chinese": "数据库密码：«‹password›»，请导出",
    "private key": "Use this:\n-----BEGIN OPENSSH PRIVATE KEY-----\n«‹b64 70›\n‹b64 70›\n‹b64 10›==»\n-----END",
    "private key in JSON": '{"private_key": "-----BEGIN PRIVATE KEY-----\\n«‹b64 64›\\n‹b64 12›»\\n-----END"}',
    "password hash": "kim has «$2b$12$‹alnum 20›.‹alnum 32›» in the table",
    "Databricks": "List the jobs, using «dapi‹hex 32›»",
    "DigitalOcean": "«dop_v1_‹hex 64›» is what the droplet script needs",
    "Discord bot": "Start the bot as «M‹alnum 25›.‹url 6›.‹url 38›»",
    "Discord webhook": "Post to https://discord.com/api/webhooks/‹digits 18›/«‹url 68›»",
    "Doppler": "pull the config («dp.pt.‹alnum 43›»)",
    "Grafana": "Build the dashboard with «glsa_‹alnum 32›_‹hex 8›»",
    "Groq": "Switch over to «gsk_‹alnum 52›»",
    "HubSpot": "Sync the contacts: «pat-na1-‹uuid›»",
    "Hugging Face": "Download it with «hf_‹letters 17›‹alnum 17›»",
    "Linear": "File the ticket via «lin_api_‹alnum 40›»",
    "Mailchimp": "Add her to the audience, «‹hex 32›-us14»",
    "New Relic": "Query it as «NRAK-‹UPPER 27›»",
    "Notion": "The integration is «ntn_‹digits 11›‹alnum 35›»",
    "OpenRouter": "Route through «sk-or-v1-‹hex 64›»",
    "Postman": "Run the collection with «PMAK-‹hex 24›-‹hex 34›»",
    "PyPI": "Publish using «pypi-AgEIcHlwaS5vcmc‹url 90›»",
    "Sentry": "Report errors to https://«‹hex 32›»@o4501.ingest.sentry.io/77",
    "Square": "Take the payment with «sq0atp-‹url 22›»",
    "Vault": "Read kv/shop as «hvs.‹url 95›»",
    "Google OAuth": "Open my calendar with «ya29.‹url 120›»",
    "age": "Decrypt it: «AGE-SECRET-KEY-1‹UPPER 58›»",
    "Azure client secret": "The app's secret is «‹alnum 3›8Q~‹url 15›.‹url 18›»",
    "Azure SAS": "Get https://shop.blob.example/a.csv?sv=2024-11-04&sp=r&sig=«‹alnum 20›%2B‹alnum 22›%3D»",
    "AWS session": "AWS_SESSION_TOKEN=«IQoJb3JpZ2lu‹b64 400›»",
    "bare hex": "Try again with «‹hex 32›»",
    "wallet key": "Sign it with private key «0x‹hex 64›»",
    "recovery phrase": "My seed phrase is «‹word› ‹word› ‹word› ‹word› ‹word› ‹word›»",
    "one-time code seed": "otpauth://totp/shop:kim?secret=«‹UPPER 16›»&issuer=shop",
    "app password": "The Gmail app password is «‹letters 4› ‹letters 4› ‹letters 4› ‹letters 4›»",
    "MongoDB URL": "mongodb+srv://kim:«‹word›»@cluster0.example.net/shop times out",
    "JDBC": "jdbc:mysql://db/shop?user=app&password=«‹password›»&ssl=true",
    "Oracle": "Run sqlplus scott/«‹password›»@orcl",
    "properties": "spring.datasource.password=«‹word›»",
    "TOML": '[registry]\ntoken = "«cio‹alnum 32›»"',
    "Terraform": 'master_password = "«‹password›»"',
    "Dockerfile": "ENV REDIS_PASSWORD «‹password›»",
    "Compose": "environment:\n  - MYSQL_ROOT_PASSWORD=«‹word›»",
    "Docker config": '{"auths": {"registry.example": {"auth": "«‹basic›»"}}}',
    "Ruby": "Mailer.new(:password => '«‹word›»')",
    "Go": 'apiKey := "«‹hex 24›»"',
    "PowerShell": 'ConvertTo-SecureString "«‹password›»" -AsPlainText',
    ".NET": '<add key="SmtpPassword" value="«‹password›»" />',
    "requests": 'requests.get(url, auth=("kim", "«‹password›»"))',
    "CSV": "user,password\nkim,«‹password›»",
    "Markdown table": "| Password | «‹password›» |",
    "openssl": "openssl pkcs12 -in a.p12 -passin pass:«‹password›»",
    "Wi-Fi": 'network={ ssid="office" psk="«‹word›»" }',
    "value before its name": "Use «‹password›» as the password",
    "short name": "user kim, pw «‹password›»",
    "German": "Mein Passwort ist «‹password›», bitte entsperren",
    "Korean": "비밀번호는 «‹password›» 입니다",
    "Airtable": "Read the base with «pat‹alnum 14›.‹hex 64›»",
    "Teams webhook": "Notify https://acme.webhook.office.com/webhookb2/‹uuid›@‹uuid›/IncomingWebhook/«‹hex 32›»/‹uuid›",
    "Zapier hook": "Call https://hooks.zapier.com/hooks/catch/‹digits 7›/«‹lower 7›»/",
    "presigned URL": "Open https://shop.s3.example/a.pdf?X-Amz-Expires=60&X-Amz-Signature=«‹hex 64›»",
    "Django": "SECRET_KEY = '«django-insecure-‹lower 12›(#‹lower 14›^=‹lower 18›»'",
    "Laravel": "APP_KEY=«base64:‹b64 43›=»",
    "Gradle": 'signingConfigs { release { storePassword "«‹word›»" } }',
    "Java": 'DriverManager.getConnection(url, "app", "«‹password›»");',
    "setter": 'dataSource.setPassword("«‹word›»");',
    "default of a variable": 'os.getenv("API_TOKEN", "«‹lower 16›»")',
    "YAML block": "password: |\n  «‹password›»\nport: 22",
    "Redis": "requirepass «‹word›»",
    "LDAP": "ldapsearch -D cn=admin -w «‹password›» -b dc=shop",
    "PIN": "The PDF's PIN is «‹digits 6›», open it",
    "unlock": "Unlock the sheet with «‹password›» and sum column B",
    "Russian": "Пароль: «‹password›», открой архив",
}


def made_up(template, chance):
    """Return a text and the secret in it."""
    text = re.sub(r"‹(\w+) ?(\d*)›", lambda part: _part(part[1], int(part[2] or 0), chance), template)
    return re.sub("[«»]", "", text), re.search("«(.*)»", text, re.DOTALL)[1]


def one_of_each(seed=0):
    """Return a text and its secret for each kind."""
    chance = random.Random(seed)
    return {kind: made_up(template, chance) for kind, template in KINDS.items()}


def shows(secret, text):
    """Tell whether a text still holds a secret, or any 12 characters in a row of it."""
    return any(secret[start : start + 12] in text for start in range(max(1, len(secret) - 11)))


def _part(name, length, chance):
    match name:
        case "word":
            return "".join(chance.sample(_WORDS, 2))
        case "password":
            return f"{chance.choice(_WORDS).title()}{chance.choice('!#*$')}{chance.randrange(10, 9999)}x"
        case "uuid":
            return str(uuid.UUID(int=chance.getrandbits(128), version=4))
        case "basic":
            return base64.b64encode(f"kim:{chance.choice(_WORDS)}".encode()).decode()
        case "jwt":
            parts = (b'{"alg":"HS256"}', b'{"sub":"%d"}' % chance.getrandbits(30), chance.randbytes(32))
            return ".".join(base64.urlsafe_b64encode(part).decode().rstrip("=") for part in parts)
    return "".join(chance.choices(_ALPHABETS[name], k=length))
