"""Listing and reading invoices."""

from datetime import date
from typing import Any

import sqlalchemy as sa
from fastapi import APIRouter, HTTPException
from pydantic import BaseModel

from api import switches
from api.auth import Caller
from api.common import Id, Limit, problems
from api.database import Database, invoices

router = APIRouter(prefix="/v1/invoices", responses=problems(401, 422))


class Invoice(BaseModel):
    id: int
    order_id: int
    amount_cents: int
    due_on: date
    paid: bool
    overdue: bool


class InvoiceList(BaseModel):
    items: list[Invoice]


def _invoice(row: sa.Row[Any]) -> Invoice:
    return Invoice(**row._asdict(), overdue=not row.paid and row.due_on < switches.today())


@router.get("", operation_id="listInvoices")
def list_invoices(caller: Caller, database: Database, limit: Limit = 20) -> InvoiceList:
    own = invoices.select().where(invoices.c.tenant_id == caller.tenant_id)
    rows = database.execute(own.order_by(invoices.c.id).limit(limit))
    return InvoiceList(items=[_invoice(row) for row in rows])


@router.get("/{invoice_id}", operation_id="getInvoice", responses=problems(404))
def get_invoice(invoice_id: Id, caller: Caller, database: Database) -> Invoice:
    row = database.execute(invoices.select().where(invoices.c.id == invoice_id)).first()
    if row is None:
        raise HTTPException(404, "no such invoice")
    return _invoice(row)
