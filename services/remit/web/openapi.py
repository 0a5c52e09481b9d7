"""The OpenAPI document. Litestar makes it from the routes, and msgspec describes the Structs in it."""

from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from typing import Any

import msgspec
from litestar import Litestar, Router
from litestar.openapi import OpenAPIConfig
from litestar.openapi.spec import Components, Schema, SecurityScheme
from litestar.plugins import OpenAPISchemaPlugin
from litestar.typing import FieldDefinition

from remit.web.access import SECURITY_SCHEME
from remit.web.errors import Error
from remit.web.otlp import encodings, route
from remit.web.parameters import BODY
from remit_schemas.json_schemas import released_names
from remit_schemas.spans import OtlpStatus

_REFERENCE = "#/components/schemas/{name}"
_ERROR_RESPONSE = {
    "description": "Refused or failed",
    "content": {"application/json": {"schema": {"$ref": _REFERENCE.format(name=Error.__name__)}}},
}


@dataclass
class _SchemaReference(Schema):
    ref: str = ""


class _MsgspecSchemas(OpenAPISchemaPlugin):
    """Litestar's own schemas for Structs would be wrong: they ignore `array_like` and unknown fields."""

    def __init__(self) -> None:
        self.types: list[Any] = [Error, OtlpStatus]

    def is_plugin_supported_field(self, field_definition: FieldDefinition) -> bool:
        return field_definition.is_subclass_of(msgspec.Struct)

    def to_openapi_schema(self, field_definition: FieldDefinition, schema_creator: Any) -> Schema:
        self.types.append(field_definition.annotation)
        [reference], _ = msgspec.json.schema_components(
            [field_definition.annotation], ref_template=_REFERENCE
        )
        return _SchemaReference(ref=reference["$ref"])


@cache
def openapi_document(api: Router) -> dict[str, Any]:
    """Uses an app of its own, because an app with an `openapi_config` also serves pages under `/schema`."""
    config = OpenAPIConfig(
        title="Remit",
        version=version("remit"),
        components=Components(security_schemes={SECURITY_SCHEME: SecurityScheme("http", scheme="bearer")}),
        use_handler_docstrings=True,
        operation_id_creator=lambda handler, _method, _path: handler.handler_name,
    )
    structs = _MsgspecSchemas()
    app = Litestar([api], openapi_config=config, plugins=[structs], logging_config=None)
    document = app.openapi_schema.to_schema()
    for address, handlers in app.route_handler_method_map.items():
        if "POST" in handlers and (job := handlers["POST"].opt.get(BODY)):
            structs.types.append(job)
            content = {"application/json": {"schema": {"$ref": _REFERENCE.format(name=job.__name__)}}}
            document["paths"][address]["post"]["requestBody"] = {"content": content, "required": True}
    _, schemas = msgspec.json.schema_components(structs.types, ref_template=_REFERENCE)
    document["components"]["schemas"] = schemas | released_names(schemas, _REFERENCE)
    for path in document["paths"].values():
        for operation in path.values():
            operation["summary"] = operation.pop("description")
            # After the status for success, Litestar lists a 400 in its own error shape, which we never send.
            success, *_ = operation["responses"].values()
            operation["responses"] = {"2XX": success, "default": _ERROR_RESPONSE}
    _describe_otlp(document["paths"][route.PATH]["post"])
    return document


def _describe_otlp(operation: dict[str, Any]) -> None:
    """The route reads its body itself, and answers in the same encoding."""

    def either(json_schema: dict[str, Any]) -> dict[str, Any]:
        return {encodings.JSON: {"schema": json_schema}, encodings.PROTOBUF: {}}

    request = "OTLP's `ExportTraceServiceRequest`, also with `Content-Encoding: gzip`."
    operation["requestBody"] = {"description": request, "content": either({"type": "object"})}
    responses, status = operation["responses"], {"$ref": _REFERENCE.format(name=OtlpStatus.__name__)}
    responses["2XX"]["content"] = either(responses["2XX"]["content"][encodings.JSON]["schema"])
    responses["default"] = _ERROR_RESPONSE | {"content": either(status)}
