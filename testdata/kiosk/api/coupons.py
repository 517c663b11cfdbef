import os
import sqlite3


def connect():
    return sqlite3.connect(os.environ.get("DATABASE", "kiosk.db"), isolation_level=None)


def add(code):
    try:
        connect().execute("INSERT INTO coupons VALUES (?)", [code])
    except sqlite3.IntegrityError:
        return False
    return True


def count():
    return {"count": connect().execute("SELECT COUNT(*) FROM coupons").fetchone()[0]}
