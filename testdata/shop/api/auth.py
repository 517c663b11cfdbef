"""Logging in, and finding who sent a request."""

import hashlib
import hmac
import os
from dataclasses import dataclass
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, HTTPException
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from pydantic import BaseModel

from api.common import problems
from api.database import Database, users

router = APIRouter()
_bearer = HTTPBearer(scheme_name="bearer", auto_error=False)
_KEY = os.environ.get("SIGNING_KEY", "for-development-only").encode()

Role = Literal["admin", "viewer"]


class Credentials(BaseModel):
    email: str
    password: str


class Session(BaseModel):
    access_token: str
    role: Role


@dataclass(frozen=True)
class User:
    tenant_id: int
    role: Role


def _matches(password: str, stored: str) -> bool:
    salt, digest = stored.split(":")
    given = hashlib.pbkdf2_hmac("sha256", password.encode(), salt.encode(), 10_000)
    return hmac.compare_digest(given.hex(), digest)


def _token(user_id: str) -> str:
    return f"{user_id}.{hmac.new(_KEY, user_id.encode(), 'sha256').hexdigest()}"


@router.post("/v1/login", operation_id="logIn", responses=problems(401, 422))
def log_in(credentials: Credentials, database: Database) -> Session:
    row = database.execute(users.select().where(users.c.email == credentials.email)).first()
    if row is None or not _matches(credentials.password, row.password_hash):
        raise HTTPException(401, "wrong email or password")
    return Session(access_token=_token(str(row.id)), role=row.role)


def _caller(
    bearer: Annotated[HTTPAuthorizationCredentials | None, Depends(_bearer)], database: Database
) -> User:
    token = bearer.credentials if bearer else ""
    user_id = token.partition(".")[0]
    if hmac.compare_digest(token.encode(), _token(user_id).encode()):
        row = database.execute(users.select().where(users.c.id == int(user_id))).first()
        if row is not None:
            return User(row.tenant_id, row.role)
    raise HTTPException(401, "log in first", headers={"WWW-Authenticate": "Bearer"})


Caller = Annotated[User, Depends(_caller)]
