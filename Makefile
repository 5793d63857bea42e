PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test test-frameworks test-browser test-slow lint docs bench fuzz mutants

demo: $(VENV)/with-openvino
	$(BIN)/python mo.py --input_model examples/demo/frozen.pb --input_shape [1,32,32,3] \
		--mean_values [123.68,116.78,103.94] --scale_values [58.4,57.1,57.4] --reverse_input_channels \
		--output_dir build/demo --repair --verify_data examples/demo/recorded.npz

test: $(VENV)/with-test
	$(BIN)/pytest -q -n auto --reach=offline -m "not frameworks and not repeated and not slow and not browser"

test-frameworks: $(VENV)/with-test $(VENV)/with-test-frameworks
	$(BIN)/pytest -q -n auto --reach=all -m "not slow and not browser"

test-browser: $(VENV)/with-test
	$(BIN)/pytest -q -m browser

test-slow: $(VENV)/with-test $(VENV)/with-test-frameworks
	$(BIN)/pytest -q -m slow

lint: $(VENV)/with-test $(VENV)/with-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy -p mo -p extensions
	$(BIN)/mypy -c "$$(cat mo.py)"
	$(BIN)/lint-imports

docs: $(VENV)/with-test
	$(BIN)/python docs/generate.py

# mo is timed from a plain install, and ovc with its telemetry off.
bench: $(VENV)/with-bench
	$(PYTHON) -m venv build/plain
	build/plain/bin/pip install --quiet --disable-pip-version-check .
	$(BIN)/opt_in_out --opt_out
	$(BIN)/python -m benchmarks.run --mo build/plain/bin/mo
	$(BIN)/python -m benchmarks.publish

FUZZ_SECONDS ?= 600
fuzz: $(VENV)/with-fuzz
	for parser in $$($(BIN)/python -c "from tests.fuzz.subjects import PARSERS; print(*PARSERS)"); do \
		$(BIN)/python -m tests.fuzz.guided $$parser $(FUZZ_SECONDS) build/fuzz || exit; done
	! ls build/fuzz/*/failures/* 2>/dev/null

MUTANTS ?= 200
SEED ?= 0
mutants: $(VENV)/with-test $(VENV)/with-test-frameworks
	$(BIN)/python -m tests.strength.score --count $(MUTANTS) --seed $(SEED)

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

# One stamp for each extra of setup.py.
$(VENV)/with-%: setup.py requirements.txt | $(BIN)/python
	$(BIN)/pip install --quiet --disable-pip-version-check --editable ".[$*]"
	@touch $@
