"""Runs one target under atheris. The arguments after its name are libFuzzer's."""

import sys

import atheris

with atheris.instrument_imports(
    include=["stepwell_schema", "stepwell_engine", "stepwell_api", "cronsim"]
):
    from tests.fuzz.targets import TARGETS

target = TARGETS[sys.argv.pop(1)]
# Text arrives as UTF-8, so it never holds half of a surrogate pair.
atheris.Setup(sys.argv, lambda data: target.accepts(data.decode(errors="ignore")))
atheris.Fuzz()
