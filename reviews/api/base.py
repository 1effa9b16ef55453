"""The API object: how bodies are read, and how every failure becomes a problem."""

import logging
from typing import Any

from django.db import InterfaceError, OperationalError
from django.http import Http404, HttpRequest, HttpResponse
from ninja import NinjaAPI
from ninja.errors import HttpError, ValidationError
from ninja.openapi.schema import OpenAPISchema
from ninja.parser import Parser

from reviews.api.responses import problem
from reviews.errors import Refused, invalid
from reviews.intake.fields import field_errors
from reviews.text import exact_json

logger = logging.getLogger(__name__)

NO_SUCH_ROUTE = Refused("not_found", "There is no such route. /api/v1/docs lists them.")
UNAVAILABLE = Refused(
    "unavailable",
    "The database cannot be used just now. Try again; with a `key` that is safe.",
    retry_after=2,
)


class ExactParser(Parser):
    def parse_body(self, request: HttpRequest) -> Any:
        try:
            # Nesting is counted from `args`, which lies one level down, or three in a batch.
            body = exact_json.parse(request.body, envelope=3 if request.path.endswith("/batch") else 1)
        except exact_json.TooDeep as error:
            raise invalid({"body": str(error)}) from None
        except exact_json.BadJson as error:
            raise Refused("bad_json", str(error)) from None
        if not isinstance(body, dict):
            raise invalid({"body": "Give a JSON object."})
        return body


class Api(NinjaAPI):
    def on_exception(self, request: HttpRequest, exc: Any) -> HttpResponse:
        match exc:
            case Refused():
                return problem(exc)
            case HttpError(__cause__=Refused() as refusal):  # Ninja wraps what the parser raises
                return problem(refusal)
            case ValidationError() if request.method == "POST" and not request.body:
                return problem(Refused("bad_json", "The body is empty. Send a JSON object."))
            case ValidationError():
                in_body = exc.errors[0]["loc"][0] == "body"
                errors = exc.errors if in_body else [{**e, "loc": e["loc"][-1:]} for e in exc.errors]
                return problem(invalid(field_errors(errors, skip=2 if in_body else 0)))
            case Http404():
                return problem(NO_SUCH_ROUTE)
            case OperationalError() | InterfaceError():
                logger.error("The database cannot be used: %s", exc)
                return problem(UNAVAILABLE)
        raise exc

    def get_openapi_schema(self, **kwargs: Any) -> OpenAPISchema:
        schema = super().get_openapi_schema(**kwargs)
        for operations in schema["paths"].values():
            for operation in operations.values():
                summary, _, rest = operation.pop("description", "").partition("\n")  # the view's docstring
                operation |= {"summary": summary.removesuffix("."), "description": rest.strip()}
                for status, response in operation["responses"].items():
                    if status >= 400 and "application/json" in response.get("content", {}):
                        response["content"] = {
                            "application/problem+json": response["content"]["application/json"]
                        }
        return schema
