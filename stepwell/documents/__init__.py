"""The one reader of users' files: YAML 1.2 or JSON, with exact numbers and line numbers."""

from stepwell.documents.files import find_files, read_documents, read_file
from stepwell.documents.json_text import read_json
from stepwell.documents.model import Document, DocumentError, Fault

__all__ = [
    "Document",
    "DocumentError",
    "Fault",
    "find_files",
    "read_documents",
    "read_file",
    "read_json",
]
