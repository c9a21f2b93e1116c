"""Word lists for comparing descriptions. A language that they do not cover is compared word for word."""

# Grammar, praise and the frame of any description ("use this skill when the user asks"): none of it names a request.
STOP_WORDS = """
a about across all along already also always am among an and another any anyone anything are as at be been being both
but by can could did do does doing during e each eg either especially etc even ever every for from g had has have he her
here his how i ie if in including into is it its itself just like ll may me might more most much must my of on one onto
or other our own per please plus re s she should so some somebody someone something such t than that the their them then
there these they this those through to too upon us ve very via was we well were what whatever when whenever where
whether which while who whose why will with within would you your
activate applies ask asked asking asks assist assistance assists based claude cover covers given gives guidance handle
handles handling help helpful helping helps include includes intended invoke invoked invokes mention mentioned mentions
need needed needs offers people person phrases provide provided provides related requested require requires said say
says skill skills support supports task tasks trigger triggered triggers use used useful user users uses using want
wanted wants wish wishes work working works
accurate accurately automatically best careful carefully comprehensive easily easy efficient efficiently good great
handy powerful properly quick quickly really reliable reliably simple simply thorough thoroughly
aber als auch auf aus bei benutzer das dem den der des diese diesem diesen dieser dieses ein eine einem einen einer
eines falls für im ist jemand mit möchte nach nutze nutzen nutzer oder sich sie sobald soll und verwende verwenden vom
von wenn werden wird zu zum zur
av ber bruk bruker brukeren brukes de denne det dette ei eit eller en er et fra hvis med noen når og om på skal som til
ved vil å
al con cuando del el la las los para por que un una usa usar usuario y
au aux avec dans du le les lorsque ou pour quand sur une utilisateur utiliser
및 또는 때 경우 사용 사용자 요청 스킬 이 그 위해 대해
"""

# The same for Chinese and Japanese, where these are cut out of the running text. Hiragana is always left out.
STOP_WORDS_UNSPACED = """
スキル ユーザー ユーザ 利用者 使用 利用 場合 依頼 要求 希望 必要 対応 支援 起動 発動 トリガー 便利 簡単 自動的
用户 用戶 使用者 技能 需要 想要 请求 适用于 适用 用于 用来 可以 能够 进行 帮助 提供 支持 触发 时候 或者 以及 并且
这个 一个 其中 快速 请 的 了 和 与 或 及 并 当 在 从 把 将 对 时 時 際 想 要 该 此 是 为 也 等 中 使 求 頼 行
言 向 根据 依据 基于
"""

# Each line holds words that stand for the same request. Words that can divide two skills (create and edit, review and
# fix, test and lint) stay on different lines.
SYNONYMS = """
create make generate produce build write draft compose author craft prepare scaffold construct creation generation
作成 生成 作 執筆 创建 编写 撰写 制作 起草
생성 작성
erstellen erstellt erzeugen erzeugt generieren generiert schreiben schreibt
lag lager opprett oppretter generer genererer skriv skriver
review check inspect examine audit assess evaluate verify validate analyze analyse analysis validation inspection
レビュー チェック 確認 点検 検査 审查 检查 审核 评审 审阅
검토 확인 점검 리뷰
prüfen prüft überprüfen überprüft kontrollieren kontrolliert
sjekk sjekker kontroller kontrollerer gjennomgå gjennomgår
edit modify change alter update revise adjust amend modification
編集 変更 更新 编辑 修改 更改
fix repair correct resolve mend
修正 修復 修复 纠正
debug troubleshoot diagnose investigate
find search locate discover detect identify spot lookup
検索 探 查找 搜索 检索
extract pull retrieve fetch get obtain grab extraction
抽出 取得 取出 提取 抽取 获取
convert transform turn conversion
変換 转换 转化 转成
merge combine join concatenate consolidate
結合 統合 マージ 合并 整合
split divide separate
分割 拆分
delete remove erase drop
削除 除去 删除 移除
summarize summarise summary condense recap digest overview
要約 总结 概括 摘要 汇总
show display view list
表示 显示 展示
run execute launch perform
実行 実施 运行 执行
improve enhance optimize optimise refine polish
改善 改良 最適化 优化 改进
explain describe clarify
説明 解説 解释 说明
organize organise arrange sort
configure setup configuration config settings
設定 構成 配置 设置
suggest propose recommend
提案 推奨 建议 推荐
choose select pick
start begin
fill complete populate
monitor watch track
deploy ship deployment
amount sum
error bug problem fault defect mistake flaw failure
エラー 不具合 問題 错误 问题 故障
document file doc
ファイル 文書 ドキュメント 書類 文件 文档
dokument datei
문서 파일
folder directory
image picture photo
画像 写真 图片 图像 照片
repository repo codebase
application app
multiple several many various
large big huge
"""

# Words that commonly make the whole difference between two siblings.
DECIDING = """
no not without only never before after new existing long short small large single first last
staging production prod development dev local remote public private internal external frontend backend client server
mobile desktop web import export upload download input output inbound outbound read start stop encrypt decrypt encode
decode enable disable unit integration daily weekly monthly quarterly yearly
本番 開発 ステージング 長 短 前 後 生产 预发 开发 长 后
"""

# What stands between the source and the result of a conversion.
ARROWS = frozenset({"to", "into", "→", "->", "til", "nach", "zu", "を", "から", "转", "成", "为", "到"})
