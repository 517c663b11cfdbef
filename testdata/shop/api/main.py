"""The application: the API, and the web client at `/app`."""

from pathlib import Path
from typing import Literal

import sqlalchemy as sa
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel

from api import auth, invoices, orders, summary
from api.database import Database

app = FastAPI(title="Shop", version="1.0.0")
for module in (auth, orders, invoices, summary):
    app.include_router(module.router)
app.mount("/app", StaticFiles(directory=Path(__file__).parent.parent / "web", html=True))


class Health(BaseModel):
    status: Literal["ok"]


@app.get("/health", operation_id="getHealth")
def get_health(database: Database) -> Health:
    database.execute(sa.select(1))
    return Health(status="ok")


@app.exception_handler(RequestValidationError)
def explain_invalid_request(_: Request, error: RequestValidationError) -> JSONResponse:
    first = error.errors()[0]
    return JSONResponse({"detail": f"{first['loc'][-1]}: {first['msg']}"}, status_code=422)
