"""The API's OpenAPI document.

Paths, permissions, summaries and request schemas come from the routes. `replies.py` has the reply
schemas, and `operations/` the descriptions and examples.
"""

from stepwell_api.openapi.document import openapi_document

__all__ = ["openapi_document"]
