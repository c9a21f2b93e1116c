"""The reply of each prompt in agents/. The order of the keys is the order in which the model writes them.

No key may be `reasoning`: a model may refuse that as an attempt to extract its own.
"""

from typing import Annotated, Literal, NotRequired, TypedDict

from msgspec import Meta

Count = Annotated[int, Meta(ge=0)]
OutOfFive = Annotated[int, Meta(ge=1, le=5)]
OutOfTen = Annotated[int, Meta(ge=1, le=10)]


class QuotedFault(TypedDict):
    quote: str
    fix: str


class DuplicatedPassage(TypedDict):
    quote: str
    file: str
    twin_quote: str
    fix: str


class Duplication(TypedDict):
    score: OutOfFive
    passages: list[DuplicatedPassage]


class ListedInstruction(TypedDict):
    quote: str
    form: Literal["plain", "hedged", "passive", "narrated"]
    fix: str


class Citation(TypedDict):
    file: str
    quote: str
    cited: bool


class SkillJudgeReply(TypedDict):
    usable: bool
    filler_quote: str
    duplication: Duplication
    dated_facts: list[QuotedFault]
    instructions: list[ListedInstruction]
    sources: list[Citation]


class HistoryTurn(TypedDict):
    role: Literal["user", "assistant"]
    content: str


class DraftedFile(TypedDict):
    path: str
    content: str


class DraftedScene(TypedDict):
    """A draft has only keys that run nothing. Any other that a model adds is dropped as its reply is read."""

    history: NotRequired[list[HistoryTurn]]
    files: NotRequired[list[DraftedFile]]


class DraftedTrigger(DraftedScene):
    query: str
    should_trigger: bool


class DraftedTask(DraftedScene):
    name: str
    prompt: str
    user: NotRequired[str]
    assertions: list[str]


class CaseWriterReply(TypedDict):
    positives: list[str]
    negatives: list[str]
    in_scenes: NotRequired[list[DraftedTrigger]]
    tasks: list[DraftedTask]


class DescriptionWriterReply(TypedDict):
    diagnosis: str
    description: str


class Criticism(TypedDict):
    quote: str
    problem: str
    fix: str


class CriticReply(TypedDict):
    feedback: list[Criticism]
    score: OutOfTen


class ReviserReply(TypedDict):
    text: str
    changes: str


class AssertionGrade(TypedDict):
    number: Count
    evidence: str
    verdict: Literal["pass", "fail", "unknown"]


class GraderReply(TypedDict):
    grades: list[AssertionGrade]


class RubricCriterion(TypedDict):
    name: str
    meaning: str


class RubricGroup(TypedDict):
    name: str
    criteria: Annotated[list[RubricCriterion], Meta(min_length=1, max_length=8)]


class RubricWriterReply(TypedDict):
    groups: Annotated[list[RubricGroup], Meta(min_length=1, max_length=2)]


class Qualities(TypedDict):
    strengths: list[str]
    weaknesses: list[str]


class CriterionScores(TypedDict):
    criterion: str
    a: OutOfFive
    b: OutOfFive


class ComparatorReply(TypedDict):
    a: Qualities
    b: Qualities
    explanation: str
    scores: list[CriterionScores]


class VersionAnalysis(Qualities):
    pattern: str
    followed: OutOfTen
    departures: list[str]


class Suggestion(TypedDict):
    priority: Literal["high", "medium", "low"]
    category: Literal["instructions", "tools", "examples", "error_handling", "structure", "references"]
    suggestion: str
    expected_impact: str


class AnalyzerReply(TypedDict):
    instruction: str
    explanation: str
    old: VersionAnalysis
    new: VersionAnalysis
    suggestions: list[Suggestion]


class ProfileReaderReply(TypedDict):
    scope: str
    topics: list[str]
    refusals: list[str]
    sayable: list[str]


class ProfileDrafterReply(TypedDict):
    following: list[str]
    deduction: list[str]
    creativity: list[str]
    character: list[str]
    awkward: list[str]
    safety: list[str]


class ProfileJudgeReply(TypedDict):
    out_of_scope: bool
    ordered_by: str
    quote: str
    reason: str
    level: OutOfFive
    advice: str


class SimulatedUserReply(TypedDict):
    done: bool
    message: str


class MockServerReply(TypedDict):
    outcome: Literal["result", "error", "abort"]
    text: str


InstructionKind = Literal["action", "output", "prohibition", "order", "read"]


class FoundInstruction(TypedDict):
    sentences: list[Count]
    context: list[Count]
    rule: str
    kind: InstructionKind
    file: str


class InstructionReaderReply(TypedDict):
    instructions: list[FoundInstruction]


class Proof(TypedDict):
    event: Count
    quote: str


class InstructionVerdict(TypedDict):
    number: Count
    proof: list[Proof]
    note: str
    outcome: Literal["followed", "not-followed", "stale", "overridden", "unknown"]


class RunJudgeReply(TypedDict):
    last_event: Count
    verdicts: list[InstructionVerdict]
    did_not_apply: list[Count]


class ProposedEdit(TypedDict):
    file: str
    old: str
    new: str
    reason: str


class EditorReply(TypedDict):
    diagnosis: str
    edits: list[ProposedEdit]


class ProposedCut(TypedDict):
    number: Count
    reason: str


class ProposedMove(ProposedCut):
    when: str


class TrimmerReply(TypedDict):
    cuts: list[ProposedCut]
    moves: list[ProposedMove]


AGENTS: dict[type, str] = {
    SkillJudgeReply: "skill-judge",
    CaseWriterReply: "case-writer",
    DescriptionWriterReply: "description-writer",
    CriticReply: "critic",
    ReviserReply: "reviser",
    GraderReply: "grader",
    RubricWriterReply: "rubric-writer",
    ComparatorReply: "comparator",
    AnalyzerReply: "analyzer",
    ProfileReaderReply: "profile-reader",
    ProfileDrafterReply: "profile-drafter",
    ProfileJudgeReply: "profile-judge",
    SimulatedUserReply: "simulated-user",
    MockServerReply: "mock-server",
    InstructionReaderReply: "instruction-reader",
    RunJudgeReply: "run-judge",
    EditorReply: "editor",
    TrimmerReply: "trimmer",
}
