"""Prepares the database: `python -m api.manage migrate|seed`."""

import argparse
from pathlib import Path

from api.database import engine, metadata


def migrate() -> None:
    metadata.create_all(engine)


def seed() -> None:
    script = (Path(__file__).parent.parent / "seed" / "fixtures.sql").read_text(encoding="utf-8")
    with engine.begin() as connection:
        for statement in filter(str.strip, script.split(";")):
            connection.exec_driver_sql(statement)


if __name__ == "__main__":
    steps = {"migrate": migrate, "seed": seed}
    parser = argparse.ArgumentParser(description="Prepare the shop's database.")
    parser.add_argument("steps", nargs="+", choices=steps)
    for step in parser.parse_args().steps:
        steps[step]()
