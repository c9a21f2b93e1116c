"""What the words round a path say that it is for, in the languages of `wording`."""

from typing import Literal

from skillgauge.catalog.markdown import Markdown
from skillgauge.lint.wording import latin_words
from skillgauge.text.patterns import regex

# "other" is an example, a file that may be absent, or someone else's. "stated" says where something is, and
# "labelled" does so only by punctuation.
Purpose = Literal["read", "stated", "labelled", "written", "other", "unknown"]

_SENTENCE_END = regex(r"[.!?。！？](?:(?<=[。！？])|(?<!e\.g\.)(?<!i\.e\.)(?<![ .][zB]\.)(?<!\.eks\.)(?<!vgl\.) )")
# Each Latin phrase in _EXAMPLE, _MAY_BE_ABSENT and _SOMEONE_ELSES holds one of these, which are quicker to look for.
_HINTS = frozenset(
    """example examples instance e such would could might z beispiel eks eksempel ex exemple ejemplo exemplo if when
    unless whether optional longer ignored gitignored generated created vorhanden existiert finnes eksisterer project
    repo repository user workspace app codebase your their its s not never t projekt prosjektet prosjektets repoet
    brukerens""".split()  # noqa: SIM905
)
_MARKUP = " `*\"'「“@"
# The paths before it in a series: what is said of the first holds for them all.
_SERIES = regex(r"(?:`[^`]{1,80}`(?:,? (?:and|or|und|oder|og|eller)|[,、和或]) ?)++$")
_EXAMPLE = regex(
    r"(?i)(?:\bexample|^\W*examples)\W{0,3}:|\b(?:for example|for instance|e\.g\.|such as|would|could|might|z\. ?b\."
    r"|zum beispiel|f\.eks|for eksempel|p\. ?ex|par exemple|por e[jx]emplo)"
    r"|例如|例えば|比如|例[:：]|예:|예를 들"
)
_EXAMPLE_HEADING = regex(r"(?i)^(?:\W*(?:bad|good|wrong)\b|.*\b(?:example|template|sample|mistake)\b)|例$|예시$")
_MAY_BE_ABSENT = regex(
    r"(?i)\b(?:if|when|unless|whether)\b[^,;]{0,80}\b(?:exists?|present|available|missing|absent|found)\b"
    r"|\bif (?:it |there)|\(optional\)|\b(?:no longer|git-?ignored|generated (?:by|at|on)|created (?:by|on))\b"
    r"|\b(?:vorhanden|existiert|finnes|eksisterer)\b|(?:如果?|若)[^，]{0,60}存在|[如若]有|不存在"
    r"|があれば|存在す[るれ]|なければ|있으면|있다면|없으면|존재하"
)
_SOMEONE_ELSES = regex(
    r"(?i)(?:\b(?:project|repo(?:sitory)?|user|workspace|app|codebase)['’]s?|\b(?:your|their|its)(?: own)?"
    r"|(?<!this )(?<!the )\b(?:skill|plugin)['’]s|\b(?:prosjektets|brukerens)"
    r"|(?:项目|仓库|用户|工作区)[^，]{0,4}[的下中内里]"
    r"|(?:プロジェクト|リポジトリ|ユーザー)[^、]{0,4}の|(?:프로젝트|저장소|사용자)의?)$"
    r"|\b(?:in|from|at) (?:the |your )?(?:user['’]s |target |current )?(?:project|repo(?:sitory)?|workspace)\b"
    r"|\bim (?:projekt|repo)|\bi (?:prosjektet|repoet)|\b(?:never|not|don['’]t) \w+$"
)
_OTHER_SKILL = regex(r"[ `(](?:/[a-z][\w-]*:[a-z]|[a-z][\w-]*:[a-z][\w-]*`?(?:['’]s| ?(?:->|→))$)")
_SOMEONE_ELSES_AFTER = regex(
    r"(?i)(?:in|of|from|at|under) (?:the |your )?(?:(?:user['’]s |target |current )?(?:project|repo|workspace)"
    r"|(?!this |the )[\w`*:-]+ skill)|(?:im|des) (?:projekt|repo)|i (?:prosjektet|repoet)"
)
_READS = regex(
    r"(?i)(?<!not )(?<!n't )(?<!never )\b(?:(?:read|see|consult|load|follow(?:ing)?|run|execute|open|check|us(?:e|ing)"
    r"|apply|per|lies|lesen?|siehe|lade|befolge|les|se|følg|kjør)\b"
    r"(?:(?! and | und | og | to | into )[^.;,|]){0,30}"
    r"|(?:refers?|according|adheres?|conforms?|stick|compare|go|points?|links?) to|python3?|bash|node|sh|from"
    r"|gemäß|laut|(?:described|documented|defined|listed|explained|shown|given|specified) in)$"
    r"|(?:[读讀]取?|[见見]|参[考阅照]|參[考閱照]|加载|查[看阅]|遵循|按照?|运行|执行|使用)[^，；]{0,6}$"
)
_READS_AFTER = regex(
    r"を[^、]{0,6}(?:読|参照|確認|実行|見|使|開|Read)|に(?:従|基づ|沿)|参照|lesen\b"
    r"|[을를] ?(?:\S+ )?(?:읽|참[고조]|확인|실행|따)|에 따|참[고조]"
)
# The verb has the path as its object, or as its place.
_WRITES = regex(
    r"(?i)\b(?:(?:creat|writ|written|sav|generat|add|mov|put|stor|output|produc|renam|append|record|log|keep|updat"
    r"|maintain|cach|track|delet|remov)(?:e|es|s|ed|ing)?"
    r"|(?:erstell|schreib|speicher|erzeug|notier|ergänz|opprett|skriv|lagr|generer|oppdater)\w{0,3}"
    r"|lege|trage|lag|legg)\b(?:(?: (?!(?:is|are|with|like)\b)[\w-]+){0,3}|:"
    r"|(?:[^.;|(]|\.\w){0,60}(?<! are)(?<! is) (?:in|at|as|under|unter|i|som|called|named)(?: \w+ (?:file|Datei))?)$"
    r"|(?:创建|新建|生成|写|寫|保存|存放|输出|輸出|追加|更新|记录|出力先|保存先)(?:[在为成]|文件)?[:：]?$"
)
# Whatever the verb, these make the file a destination.
_GOES_TO = regex(r"(?i)\b(?:to|into|til|nach)(?: \w+ file)?:?$|[到至入进]$")
_WRITES_AFTER = regex(
    r"(?:[をにへ]|として)(?!従|基づ|沿|あ[るり]|記載|読|参照|見|使)[^、]{0,16}"
    r"(?:作成|生成|保存|出力|書[きくい込]|追[加記]|記録|更新|残)"
    r"|(?:[을를에]|으?로) (?!따|있|읽|참)[^,]{0,16}(?:생성|저장|작성|기록|추가)"
    r"|(?:is|are|gets|will be) (?:created|written|generated|saved|produced)"
    r"|(?:\w+ )?(?:anlegen|speichern|schreiben|erstellen|ablegen|angelegt|erzeugt|erstellt|gespeichert)\b"
)
_WRITES_IN_A_SHELL = regex(r"(?:(?<![-=<\w])>>?|\s(?:-o|--out[\w-]*)=?|\b(?:tee(?: -a)?|touch|(?:cp|mv)(?: \S+)+))$")
_STATES = regex(
    r"(?i)(?:\b(?:is|are|lives?|described|documented|defined|listed|explained|found|details?)"
    r"(?: \w+)? (?:in|at)|\b(?:steh(?:t|en)|findest du) in|\b(?:står|ligger) i|在)$"
)
_STATES_AFTER = regex(r"に(?:あ[るり]|記載|まとめてあ)|에 있|(?:has|holds|lists|contains|covers|describes|explains)\b")
_LISTS_OUTPUTS = regex(
    r"(?i)\b(?:creates?|writes|generate[sd]|produces|outputs?|deliverables|artifacts|erzeugt|ausgaben?|oppretter)\b"
    r"[\w ]{0,20}\W*$|[输产]出|生成的|出力|成果物|산출물|출력"
)


def purpose_at(markdown: Markdown, start: int, path: str) -> Purpose:
    """Return what the text says of the path that starts at an offset."""
    if block := markdown.block_at(start):
        line = markdown.around(start)[0].rstrip(" \"'").removesuffix("./").rstrip()[-100:]
        if _WRITES_IN_A_SHELL.search(line):
            return "written"
        is_elsewhere = "\ncd " in markdown.text[block.start : start]
        return "other" if is_elsewhere or _EXAMPLE.search(line) or _is_in_an_example(markdown, start) else "read"
    whole_before, whole_after = markdown.paragraph_around(start)
    sentence = _SENTENCE_END.split(whole_before[-250:])[-1]
    before = sentence.removesuffix("./")
    before = (before.rpartition("[")[0] if before.endswith("](") else before).rstrip(_MARKUP)
    before = _SERIES.sub("", before).rstrip(_MARKUP)
    after = _SENTENCE_END.split(whole_after[len(path) :][:100], maxsplit=1)[0].lstrip("`*\"'」”) ")
    is_read = _READS_AFTER.match(after) or _READS.search(before[-50:])
    if _WRITES_AFTER.match(after) or (not is_read and (_WRITES.search(before[-90:]) or _GOES_TO.search(before[-20:]))):
        return "written"
    if sentence.count("`") % 2 and _WRITES_IN_A_SHELL.search(sentence.rpartition("`")[2].rstrip()):
        return "written"
    if _is_in_an_example(markdown, start) or _is_example_or_not_own(before, after):
        return "other"
    if is_read:
        return "read"
    if _LISTS_OUTPUTS.search(markdown.lead_in(start)):
        return "written"
    if _STATES_AFTER.match(after) or _STATES.search(before[-40:]):
        return "stated"
    return "labelled" if before.endswith((*":：(（|→—–", "->")) or not any(map(str.isalpha, before)) else "unknown"


def _is_example_or_not_own(before: str, after: str) -> bool:
    """Tell whether a sentence gives its path as an example, as optional, or as someone else's."""
    if _SOMEONE_ELSES_AFTER.match(after) or (":" in before and _OTHER_SKILL.search(before)):
        return True
    both = f"{before} {after}"
    if (both.isascii() or max(both) < "\u3000") and _HINTS.isdisjoint(latin_words(both)):
        return False
    return bool(_EXAMPLE.search(before) or _MAY_BE_ABSENT.search(both) or _SOMEONE_ELSES.search(before[-80:]))


def _is_in_an_example(markdown: Markdown, offset: int) -> bool:
    opened = markdown.text.rfind("<example", max(0, offset - 4000), offset)
    is_tagged = opened >= 0 and markdown.text.find("</example", opened, offset) < 0
    return is_tagged or bool(_EXAMPLE_HEADING.search(markdown.heading_above(offset)))
