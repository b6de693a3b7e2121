"""SQL functions that each database spells its own way."""

from typing import Any

from sqlalchemy import Text
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement


class Hex(FunctionElement[str]):
    """Bytes as hexadecimal digits."""

    type = Text()
    inherit_cache = True


@compiles(Hex)
def _hex(element: Hex, compiler: SQLCompiler, **options: Any) -> str:
    data = compiler.process(element.clauses, **options)
    return f"hex({data})" if compiler.dialect.name == "sqlite" else f"encode({data}, 'hex')"
