"""The engine's TypeScript types. Those of its requests and answers come from the API's schemas."""

import json
from pathlib import Path
from typing import Any

from pydantic.json_schema import models_json_schema

from agents.api.routes import ROUTES

_PLAIN = {"integer": "number", "object": "Record<string, unknown>"}


def _type(schema: dict[str, Any]) -> str:
    if "$ref" in schema:
        return schema["$ref"].rpartition("/")[2]
    if "enum" in schema:
        return " | ".join(map(json.dumps, schema["enum"]))
    if "anyOf" in schema:
        return " | ".join(map(_type, schema["anyOf"]))
    if isinstance(schema["type"], list):
        return " | ".join(_type({"type": kind}) for kind in schema["type"])
    if schema["type"] == "array":
        return f"Array<{_type(schema['items'])}>"
    if isinstance(values := schema.get("additionalProperties"), dict):
        return f"Record<string, {_type(values)}>"
    return _PLAIN.get(schema["type"], schema["type"])


def _comment(schema: dict[str, Any], indent: str) -> list[str]:
    return [f"{indent}/** {schema['description']} */"] if "description" in schema else []


def _interface(name: str, schema: dict[str, Any]) -> str:
    lines = [*_comment(schema, ""), f"export interface {name} {{"]
    for key, field in schema["properties"].items():
        mark = "" if key in schema.get("required", ()) else "?"
        lines += [*_comment(field, "  "), f"  {key}{mark}: {_type(field)};"]
    lines += ["  [field: string]: unknown;"] * (schema.get("additionalProperties") is True)
    return "\n".join([*lines, "}"])


def typings() -> str:
    """The text of `index.d.ts`."""
    models: Any = [(model, "validation") for route in ROUTES.values() for model in route]
    schemas = models_json_schema(models)[1]["$defs"]
    own = (Path(__file__).parent / "engine" / "index.d.ts.txt").read_text("utf-8")
    return "\n\n".join([own.rstrip(), *(_interface(*named) for named in schemas.items())]) + "\n"
