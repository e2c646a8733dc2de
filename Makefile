PYTHON ?= python3
BIN := .venv/bin
# Most of the slow tests' time is spent waiting, so more workers than cores pays.
WORKERS ?= 3
ON_NODE := $(BIN)/python -m bot.sandbox.node
NODE_TESTS := $(ON_NODE) $(BIN)/pytest -p no:cacheprovider -p no:hypothesispytest -v

.PHONY: demo test test-fast test-install test-node test-node-fixes test-node-outages test-image lint generated chaos bench

demo: .venv/installed
	@$(BIN)/svcat-bot demo $(ARGS)

# The tests start the bot hundreds of times, and PYTHONDONTWRITEBYTECODE would have each start compile it.
test: .venv/installed
	@$(BIN)/python -m compileall -q bot playbooks
	$(BIN)/pytest -n $(WORKERS) --dist worksteal $(ARGS)

test-fast: .venv/installed
	$(BIN)/pytest -n $(WORKERS) -m "not slow" $(ARGS)

# Apart from `make test`, since each test installs every dependency afresh.
test-install: .venv/installed
	$(BIN)/pytest -n 2 tests/install/*.py $(ARGS)

# Two clusters side by side, since stopping a kubelet would spoil every other test on its node.
test-node: .venv/installed
	@$(ON_NODE) true
	@$(MAKE) --no-print-directory --jobs=2 --output-sync --keep-going test-node-fixes test-node-outages

test-node-fixes: .venv/installed
	$(NODE_TESTS) tests/node --ignore=tests/node/test_outages.py --ignore=tests/node/test_image.py $(ARGS)

test-node-outages: .venv/installed
	$(NODE_TESTS) tests/node/test_outages.py $(ARGS)

# Needs root, and Debian's buildah and debootstrap. Not part of CI, since it takes a quarter of an hour.
test-image: .venv/installed
	$(BIN)/python -m tests.node.product_image
	$(NODE_TESTS) tests/node/test_image.py $(ARGS)

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

generated: .venv/installed
	$(BIN)/svcat-bot playbook list -o markdown > docs/playbooks.md
	$(BIN)/svcat-bot playbook list -o chart > helm/svcat-bot/files/rights.yaml
	$(BIN)/python -m bot.cli.chart_schema helm/svcat-bot/values.schema.json

chaos: .venv/installed
	$(BIN)/python -m tests.chaos.suite $(ARGS)

bench: .venv/installed
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[bench]'
	$(BIN)/python -m benchmarks $(ARGS)

.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "svcat-bot needs Python 3.11 or later: make PYTHON=python3.12 …")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev,sandbox]'
	@touch $@
