"""The API's reference page, made from its OpenAPI schema. It loads nothing from elsewhere."""

from typing import Any

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader

router = APIRouter(include_in_schema=False)
_TEMPLATES = Environment(loader=PackageLoader("twinsift._web"), autoescape=True)


@router.get("/docs")
def reference(request: Request) -> HTMLResponse:
    page = _TEMPLATES.get_template("reference.html").render(api=request.app.openapi(), kind=_kind)
    policy = "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'"
    return HTMLResponse(page, headers={"Content-Security-Policy": policy})


def _kind(schema: dict[str, Any]) -> str:
    """A JSON Schema's type in a few words."""
    if "$ref" in schema:
        return str(schema["$ref"].rpartition("/")[2])
    if "items" in schema:
        return f"list of {_kind(schema['items'])}"
    choices = [*map(_kind, schema.get("anyOf", ())), *map(str, schema.get("enum", ()))]
    return " or ".join(choices) or str(schema.get("type", "text"))
