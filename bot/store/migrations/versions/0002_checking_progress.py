"""Offers remember how far their check has come."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("offers", sa.Column("progress", sa.Text, nullable=False, server_default="{}"))
