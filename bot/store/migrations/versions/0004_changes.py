"""The history of changes, and the scopes of whoever made a silence."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.create_table(
        "changes",
        sa.Column("cluster", sa.Text, primary_key=True),
        sa.Column("subject", sa.Text, primary_key=True),
        sa.Column("changes", sa.Text, nullable=False),
    )
    op.add_column("silences", sa.Column("scopes", sa.Text, nullable=False, server_default="[]"))
