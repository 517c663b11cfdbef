"""What a tenant owes today."""

from datetime import date

import sqlalchemy as sa
from fastapi import APIRouter
from fastapi.responses import JSONResponse
from pydantic import BaseModel

from api import switches
from api.auth import Caller
from api.common import problems
from api.database import Database, invoices

router = APIRouter(responses=problems(401))


class Summary(BaseModel):
    as_of: date
    unpaid_invoices: int
    outstanding_cents: int


@router.get("/v1/summary", operation_id="getSummary", response_model=Summary)
def get_summary(caller: Caller, database: Database) -> JSONResponse:
    totals = sa.select(sa.func.count(), sa.func.coalesce(sa.func.sum(invoices.c.amount_cents), 0))
    unpaid = totals.where(invoices.c.tenant_id == caller.tenant_id, ~invoices.c.paid)
    count, cents = database.execute(unpaid).one()
    summary = {
        "as_of": switches.today().isoformat(),
        "unpaid_invoices": count,
        "outstanding_cents": str(cents),
    }
    return JSONResponse(summary, headers={"Cache-Control": "no-store"})
