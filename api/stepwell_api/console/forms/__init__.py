"""Forms made from schemas, with no I/O.

`fields` lays a schema out, `reading` turns what was typed into a value, and `filling` does the
reverse. A `Form` holds one of each, with the faults to show. `templates/form.html` draws it.
"""

from stepwell_api.console.forms.fields import label_of
from stepwell_api.console.forms.form import Form, fixed_schema

__all__ = ["Form", "fixed_schema", "label_of"]
