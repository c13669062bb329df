PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed
PIP_INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt

LOWEST := .venv-lowest
LOWEST_UV := VIRTUAL_ENV=$(LOWEST) $(LOWEST)/bin/uv pip
LOWEST_CLIENT := .venv-lowest-client
UV ?= .venv-uv/bin/uv

CONFORMANCE := ../shared/conformance
CONFORMANCE_FOLDERS := core external operate rules types extensions defaults calls undo events load

# Without bytecode, each of the many processes that the tests start would compile everything again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: help install demo check test test-firefox test-lowest test-lowest-client wheels installs lint conformance bench chaos fuzz

help:
	@echo "make demo         run an example process on a throwaway stack"
	@echo "make check        lint, and run the tests that need no server, in under a minute"
	@echo "make test         lint, and run all the tests"
	@echo "make test-firefox run the console's main journeys in the installed Firefox"
	@echo "make test-lowest  run the tests on the lowest versions that pyproject.toml allows"
	@echo "make test-lowest-client  the same for stepwell-client, which allows older ones"
	@echo "make wheels       check that every dependency has a wheel for Linux and macOS 14"
	@echo "make installs     install both packages from wheels and from git, and use them"
	@echo "make lint         check style, types and imports"
	@echo "make install      only create .venv, which then holds the stepwell command"
	@echo "make bench        measure Stepwell against DBOS on one Postgres, in about six minutes"
	@echo "make chaos        strike a working stack with 200 faults, in 30 to 45 minutes"
	@echo "make fuzz         feed each parser random text, in about six minutes"
	@echo "make conformance  play the HTTP conformance cases, where they are at hand"

install: $(INSTALLED)

# The pip that comes with Python 3.11 is slow, and any pip compiles on one core.
$(INSTALLED): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null || { \
		echo "Stepwell needs Python 3.11 or newer; $(PYTHON) is $$($(PYTHON) -V 2>/dev/null || echo missing)."; \
		echo "Name another, as in: make $(MAKECMDGOALS) PYTHON=python3.12"; exit 1; } >&2
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(PIP_INSTALL) pip
	$(PIP_INSTALL) --no-compile -e '.[dev]'
	$(BIN)/python -m compileall -qq -j0 .venv/lib
	@touch $@

demo: $(INSTALLED)
	$(BIN)/python examples/demo.py

lint: $(INSTALLED)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

check: lint
	$(BIN)/pytest -q --pure -n 2 --dist worksteal

# By file, so that a module's tests share its fixtures. In file order, so that the long fault
# tests begin early. Three at once suits two cores, since most tests wait.
PYTEST_OPTIONS := -q -rfEs -n 3 --dist loadfile --no-loadscope-reorder

test: lint
	$(BIN)/pytest $(PYTEST_OPTIONS)

test-firefox: $(INSTALLED)
	$(PIP_INSTALL) -e '.[firefox]'
	$(BIN)/pytest -q tests/console/firefox_journeys.py

# Stepwell's own dependencies are at their lowest. The test tools are the newest that fit beside them.
$(LOWEST)/.installed: pyproject.toml
	$(PYTHON) -m venv --clear $(LOWEST)
	$(LOWEST)/bin/pip install --quiet --disable-pip-version-check uv
	$(LOWEST_UV) compile --quiet --resolution lowest-direct -o $(LOWEST)/pins.txt pyproject.toml
	$(LOWEST_UV) install --quiet --compile-bytecode -c $(LOWEST)/pins.txt -e '.[dev]'
	@touch $@

test-lowest: $(LOWEST)/.installed
	$(LOWEST)/bin/pytest $(PYTEST_OPTIONS) $(TESTS)

.venv-uv/bin/uv:
	$(PYTHON) -m venv .venv-uv
	.venv-uv/bin/pip install --quiet --disable-pip-version-check uv

# Only the client is installed, so these are the tests that need no Stepwell server.
test-lowest-client: $(UV)
	$(UV) venv --quiet --clear --python $(PYTHON) $(LOWEST_CLIENT)
	$(UV) pip install --quiet --python $(LOWEST_CLIENT) --resolution lowest-direct -r client/pyproject.toml
	$(UV) pip install --quiet --python $(LOWEST_CLIENT) -e client pytest pproxy trustme
	$(LOWEST_CLIENT)/bin/python -m pytest -q --confcutdir tests/client -p tests.installs.client_only \
		-k 'not command_line' tests/client/test_async_client.py tests/client/test_handlers.py \
		tests/client/test_proxy.py tests/client/test_transport.py tests/client/test_worker_scripted.py

WHEEL_PYTHONS := 3.11 3.12 3.13 3.14
WHEEL_PLATFORMS := aarch64-apple-darwin x86_64-apple-darwin aarch64-manylinux_2_28 x86_64-manylinux_2_28

wheels: $(UV)
	@for platform in $(WHEEL_PLATFORMS); do for python in $(WHEEL_PYTHONS); do \
		for wanted in client/pyproject.toml pyproject.toml 'pyproject.toml -c constraints.txt'; do \
			echo "$$platform, Python $$python: $$wanted"; \
			MACOSX_DEPLOYMENT_TARGET=14.0 $(UV) pip compile --quiet $$wanted --only-binary :all: \
				--python-version $$python --python-platform $$platform >/dev/null || exit 1; \
	done; done; done

installs: $(INSTALLED) $(UV)
	$(BIN)/python -m tests.installs $(UV)

bench: $(INSTALLED)
	$(PIP_INSTALL) -e '.[bench]'
	$(BIN)/python bench/compare.py

chaos: $(INSTALLED)
	$(BIN)/python -m tests.chaos $(if $(SEED),--seed $(SEED))

fuzz: $(INSTALLED)
	$(PIP_INSTALL) -e '.[fuzz]'
	$(BIN)/python -B -m tests.fuzz

conformance: $(INSTALLED)
ifeq ($(wildcard $(CONFORMANCE)/run),)
	@echo "Nothing to play: there is no $(CONFORMANCE)."
else
	$(BIN)/python .ci/conformance.py $(CONFORMANCE)/run $(CONFORMANCE_FOLDERS:%=$(CONFORMANCE)/cases/%)
endif
