"""Reading the body of a response in a fetch's `response_format`: JSON, text or XML."""

import codecs
import re

from stepwell_engine.machine.http import Response
from stepwell_engine.machine.media_types import charset, xml_charset
from stepwell_engine.machine.outcomes import Failed
from stepwell_engine.machine.xml_typing import typed_by_schema
from stepwell_engine.rules.xml import XmlError, XmlTooLarge, from_xml
from stepwell_schema.definition.model import ResponseFormat
from stepwell_schema.schemas import Mismatch, Schema
from stepwell_schema.values import MAX_NESTING, InvalidJson, Json, check_limits, decode

ACCEPT: dict[ResponseFormat, str] = {
    "json": "application/json, */*;q=0.5",
    "text": "text/plain, */*;q=0.5",
    "xml": "application/xml, text/xml, */*;q=0.5",
}
"""Each admits any type, or a service that has only `application/hal+json` could answer 406."""

MAX_XML_DEPTH = MAX_NESTING // 2
"""Each level of elements may become two levels of JSON: an array and an object."""
MAX_XML_NODES = 250_000
"""Elements and attributes. Reading them holds up the worker, which must renew its leases."""

_BLANK = re.compile(rb"(\xef\xbb\xbf)?[ \t\r\n]*")


def codec_of(response: Response, format_: ResponseFormat) -> str:
    """Return the name of the body's codec. Raises `LookupError` if it declares an unknown one."""
    if not response.body:
        return "utf-8"
    content_type = response.headers.get("content-type", "")
    return xml_charset(content_type, response.body) if format_ == "xml" else charset(content_type)


def parse_body(
    response: Response, format_: ResponseFormat, schema: Schema | None, *, required: bool
) -> "Json | Failed":
    """Return the body's value, conformed to the schema. Blank JSON or XML is null, if allowed."""
    try:
        codec = codec_of(response, format_)
        body = response.body if codec == "utf-8" else response.body.decode(codec).encode()
        if format_ == "text":
            value: Json = _text(body)
        elif _BLANK.fullmatch(body):
            if required:
                return Failed("output.parse", "the body is empty")
            value = None
        else:
            value = _xml(_text(body), schema) if format_ == "xml" else decode(body)
        return schema.conform(value) if schema else value
    except LookupError:
        return Failed("output.parse", "the charset that the response declares is not known")
    except UnicodeError:
        message = "the body is not text in the charset that it declares, or in UTF-8 if it has none"
        return Failed("output.parse", message)
    except InvalidJson as error:
        return Failed("output.parse", f"the body is not JSON: {error}")
    except XmlTooLarge as error:
        return Failed("output.too_large", str(error))
    except XmlError as error:
        return Failed("output.parse", f"the body cannot be read: {error}")
    except Mismatch as error:
        return Failed("output.invalid", f"the body does not fit its schema: {error}")


def _text(utf8: bytes) -> str:
    return utf8.removeprefix(codecs.BOM_UTF8).decode()


def _xml(text: str, schema: Schema | None) -> Json:
    value: Json = from_xml(text, max_depth=MAX_XML_DEPTH, max_nodes=MAX_XML_NODES)
    if schema:
        value = typed_by_schema(value, schema)
        try:
            check_limits(value)
        except InvalidJson as error:
            raise XmlError(str(error)) from None
    return value
