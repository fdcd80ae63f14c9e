"""The log's rows, and the migrations that make their tables. Rows are added, and never changed."""

from typing import Literal, NamedTuple

AuditOutcome = Literal["agreed", "disagreed", "incomparable", "failed", "skipped"]


class RequestRow(NamedTuple):
    """`receipt` and `text` are JSON, and `place` counts the rungs below `rung`.

    `top_cost` estimates what asking the top rung alone would have cost.
    """

    id: str
    at: float
    ladder: str
    endpoint: str
    status: int
    seconds: float
    rung: str | None
    place: int | None
    stop_reason: str | None
    confidence: float | None
    cost: float | None
    top_cost: float | None
    receipt: str
    text: str | None = None


class FeedbackRow(NamedTuple):
    id: str
    at: float
    grade: Literal["correct", "wrong"]
    text: str | None = None


class AuditRow(NamedTuple):
    id: str
    at: float
    outcome: AuditOutcome
    cost: float | None
    text: str | None = None


LogRow = RequestRow | FeedbackRow | AuditRow

TABLES: dict[type[LogRow], str] = {
    RequestRow: "jedi_requests",
    FeedbackRow: "jedi_feedback",
    AuditRow: "jedi_audits",
}

# The log's format is the number of steps applied. A released step is never edited: add another.
# There are no foreign keys, as feedback may reach one replica before another has written the request.
MIGRATIONS: tuple[tuple[str, ...], ...] = (
    (
        """CREATE TABLE jedi_requests (
            id TEXT PRIMARY KEY, at DOUBLE PRECISION NOT NULL, ladder TEXT NOT NULL, endpoint TEXT NOT NULL,
            status INTEGER NOT NULL, seconds DOUBLE PRECISION NOT NULL, rung TEXT, place INTEGER,
            stop_reason TEXT, confidence DOUBLE PRECISION, cost DOUBLE PRECISION, top_cost DOUBLE PRECISION,
            receipt TEXT NOT NULL, text TEXT)""",
        "CREATE INDEX jedi_requests_at ON jedi_requests (at, id)",
        """CREATE TABLE jedi_feedback (
            id TEXT NOT NULL, at DOUBLE PRECISION NOT NULL, grade TEXT NOT NULL, text TEXT,
            PRIMARY KEY (id, at))""",
        """CREATE TABLE jedi_audits (
            id TEXT PRIMARY KEY, at DOUBLE PRECISION NOT NULL, outcome TEXT NOT NULL,
            cost DOUBLE PRECISION, text TEXT)""",
        """CREATE VIEW jedi_labels AS SELECT id, grade, text FROM jedi_feedback f
            WHERE NOT EXISTS (SELECT 1 FROM jedi_feedback later WHERE later.id = f.id AND later.at > f.at)""",
    ),
)
