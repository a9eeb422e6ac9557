"""Adds reviews, and the code of a document's error."""

import sqlalchemy as sa
from alembic import op

revision = "3"
down_revision = "2"


def upgrade() -> None:
    op.add_column("documents", sa.Column("error_code", sa.Text))
    op.create_table(
        "reviews",
        sa.Column(
            "id", sa.Text, sa.ForeignKey("documents.id", ondelete="CASCADE"), primary_key=True
        ),
        sa.Column("version", sa.Integer, nullable=False),
        sa.Column("draft", sa.JSON, nullable=False),
    )
    op.create_table(
        "review_sentences",
        sa.Column(
            "review_id", sa.Text, sa.ForeignKey("reviews.id", ondelete="CASCADE"), primary_key=True
        ),
        sa.Column("number", sa.Integer, primary_key=True),
        sa.Column("sentence", sa.JSON, nullable=False),
        sa.Column("doubtful", sa.Boolean, nullable=False),
        sa.Column("correction", sa.JSON(none_as_null=True)),
        sa.Column("approved", sa.Boolean, nullable=False),
        sa.Column("memory", sa.Text),
    )
