"""Listing, reading and placing orders."""

from datetime import date
from typing import Any, Literal

import sqlalchemy as sa
from fastapi import APIRouter, HTTPException, Response
from pydantic import BaseModel, Field

from api import switches
from api.auth import Caller
from api.common import Id, Limit, problems
from api.database import Database, orders

router = APIRouter(prefix="/v1/orders", responses=problems(401, 422))

_SHIPPING_CENTS = 500
_COUNTED = {"headers": {"X-Total-Count": {"required": True, "schema": {"type": "integer"}}}}


class NewOrder(BaseModel):
    product: str = Field(min_length=1, max_length=80)
    quantity: int = Field(ge=1, le=1000)
    unit_price_cents: int = Field(ge=0, le=1_000_000)


class Order(BaseModel):
    id: int
    product: str
    quantity: int
    unit_price_cents: int
    shipping_cents: int
    total_cents: int
    status: Literal["placed", "shipped", "cancelled"]
    placed_on: date


class OrderList(BaseModel):
    items: list[Order]


def _order(row: sa.Row[Any]) -> Order:
    shipping = 0 if switches.is_on("free_shipping") else _SHIPPING_CENTS
    total = row.quantity * (row.unit_price_cents + shipping)
    return Order(**row._asdict(), shipping_cents=shipping, total_cents=total)


@router.get("", operation_id="listOrders", responses={200: _COUNTED})
def list_orders(
    caller: Caller, database: Database, response: Response, limit: Limit = 20
) -> OrderList:
    own = orders.c.tenant_id == caller.tenant_id
    count = database.scalar(sa.select(sa.func.count()).where(own))
    response.headers["X-Total"] = str(count)
    rows = database.execute(orders.select().where(own).order_by(orders.c.id).limit(limit))
    return OrderList(items=[_order(row) for row in rows])


@router.get("/{order_id}", operation_id="getOrder", responses=problems(404))
def get_order(order_id: Id, caller: Caller, database: Database) -> Order:
    query = orders.select().where(orders.c.id == order_id, orders.c.tenant_id == caller.tenant_id)
    row = database.execute(query).first()
    if row is None:
        raise HTTPException(404, "no such order")
    return _order(row)


@router.post("", operation_id="placeOrder", status_code=201, responses=problems(403))
def place_order(order: NewOrder, caller: Caller, database: Database) -> Order:
    if caller.role != "admin":
        raise HTTPException(403, "only an admin may place an order")
    insert = orders.insert().values(
        **order.model_dump(),
        tenant_id=caller.tenant_id,
        status="placed",
        placed_on=switches.today(),
    )
    row = database.execute(insert.returning(orders)).one()
    database.commit()
    return _order(row)
