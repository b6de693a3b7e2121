"""What no service on this stack could beat: a route that stores nothing, and bare inserts."""

import sqlite3
import sys
import time
import uuid
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from fastapi import FastAPI
from pydantic import BaseModel

from tests.support.processes import free_port, listening


class Decision(BaseModel):
    id: str
    input: Any
    output: Any


app = FastAPI()


@app.post("/no-op")
async def no_op(decision: Decision):
    return {"id": decision.id}


@contextmanager
def no_op_server(port=None):
    port = port or free_port()
    options = ["--loop=uvloop", "--http=httptools", "--no-access-log", "--log-level=warning"]
    command = [sys.executable, "-m", "uvicorn", f"{__name__}:app", f"--port={port}", *options]
    with listening(command, port):
        yield port


def raw_inserts_per_second(path: Path, batches: list[list[bytes]]) -> float:
    rows = [[(uuid.uuid4().bytes, body) for body in batch] for batch in batches]
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA journal_mode = WAL")
        database.execute("PRAGMA synchronous = FULL")
        database.execute("CREATE TABLE records (n INTEGER PRIMARY KEY, id BLOB UNIQUE, body BLOB)")
        began = time.perf_counter()
        for batch in rows:
            with database:
                database.executemany("INSERT INTO records (id, body) VALUES (?, ?)", batch)
        return sum(map(len, rows)) / (time.perf_counter() - began)
