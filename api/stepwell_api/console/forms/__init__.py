"""Forms made from schemas, with no I/O.

`fields` lays a schema out, and `rows` gives each list the rows that the person has made. `reading`
turns what was typed into a value, and `filling` does the reverse. `faults` checks the value, and
`wording` says what is wrong. A `Form` holds all this together. `templates/form.html` draws it.
"""

from stepwell_api.console.forms.fields import label_of
from stepwell_api.console.forms.form import Form, fixed_schema, is_edit

__all__ = ["Form", "fixed_schema", "is_edit", "label_of"]
