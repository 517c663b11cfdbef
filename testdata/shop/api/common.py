"""What the routes share: parameter types and the shape of an error."""

from typing import Annotated, Any

from fastapi import Path, Query
from pydantic import BaseModel

Id = Annotated[int, Path(ge=1, le=2**31 - 1)]
Limit = Annotated[int, Query(ge=1, le=100)]


class Problem(BaseModel):
    detail: str


def problems(*statuses: int) -> dict[int | str, dict[str, Any]]:
    """Documents each of `statuses` as answering with a `Problem`."""
    return {status: {"model": Problem} for status in statuses}
