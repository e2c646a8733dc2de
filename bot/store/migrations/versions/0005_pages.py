"""Pages, and the outbox of those who receive them."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.create_table(
        "pages",
        sa.Column("receiver", sa.Text, primary_key=True),
        sa.Column("incident", sa.Text, primary_key=True),
        sa.Column("ready_at", sa.DateTime, nullable=False),
        sa.Column("due_at", sa.DateTime),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("key", "severity", "told")),
        *(sa.Column(name, sa.Boolean, nullable=False) for name in ("held", "acknowledged", "attended")),
        sa.Column("labels", sa.Text, nullable=False),
    )
    op.create_table(
        "deliveries",
        sa.Column("id", sa.Integer, primary_key=True),
        *(
            sa.Column(name, sa.Text, nullable=False)
            for name in ("receiver", "key", "after", "action", "notice")
        ),
        sa.Column("due_at", sa.DateTime, nullable=False),
        sa.Column("failures", sa.Integer, nullable=False),
        sa.Column("attempted", sa.Boolean, nullable=False),
    )
    op.create_index("deliveries_by_page", "deliveries", ["receiver", "key"])
