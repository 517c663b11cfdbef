"""The tables, and a connection for each request."""

import os
from collections.abc import Iterator
from typing import Annotated

import sqlalchemy as sa
from fastapi import Depends

engine = sa.create_engine(os.environ.get("DATABASE_URL", "sqlite:///shop.db"), pool_pre_ping=True)
metadata = sa.MetaData()


def _id() -> sa.Column[int]:
    # Fixtures choose their own ids, below those that PostgreSQL hands out.
    return sa.Column("id", sa.Integer, sa.Identity(start=1_000_000), primary_key=True)


def _reference(name: str, table: str) -> sa.Column[int]:
    return sa.Column(name, sa.Integer, sa.ForeignKey(f"{table}.id"), nullable=False, index=True)


tenants = sa.Table(
    "tenants",
    metadata,
    _id(),
    sa.Column("name", sa.Text, nullable=False),
)
users = sa.Table(
    "users",
    metadata,
    _id(),
    _reference("tenant_id", "tenants"),
    sa.Column("email", sa.Text, nullable=False, unique=True),
    sa.Column("role", sa.Text, nullable=False),
    sa.Column("password_hash", sa.Text, nullable=False),
)
orders = sa.Table(
    "orders",
    metadata,
    _id(),
    _reference("tenant_id", "tenants"),
    sa.Column("product", sa.Text, nullable=False),
    sa.Column("quantity", sa.Integer, nullable=False),
    sa.Column("unit_price_cents", sa.Integer, nullable=False),
    sa.Column("status", sa.Text, nullable=False),
    sa.Column("placed_on", sa.Date, nullable=False),
)
invoices = sa.Table(
    "invoices",
    metadata,
    _id(),
    _reference("tenant_id", "tenants"),
    _reference("order_id", "orders"),
    sa.Column("amount_cents", sa.Integer, nullable=False),
    sa.Column("currency", sa.Text, nullable=False),
    sa.Column("due_on", sa.Date, nullable=False),
    sa.Column("paid", sa.Boolean, nullable=False),
)


def _connect() -> Iterator[sa.Connection]:
    with engine.connect() as connection:
        yield connection


Database = Annotated[sa.Connection, Depends(_connect)]
