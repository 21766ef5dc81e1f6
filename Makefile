PYTHON ?= python3
BIN = .venv/bin
# One thread each: with a worker on each core, torch's and NumPy's spare threads only spin.
PYTEST = OMP_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist loadgroup --no-loadscope-reorder

# Compiling every module at install takes minutes, so those that the tests use are cached on import.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-quick lint bench docs pretrain

demo: .venv/.installed
	$(BIN)/ghvae demo --home ghvae-demo

test: .venv/.installed-dev
	$(PYTEST)

# The subjects that need neither a server nor a home, less their slow tests.
QUICK = detection/mood evidence/test_slices.py themes/test_words.py model readers test_config.py test_docs.py
test-quick: .venv/.installed-dev
	$(PYTEST) -m 'not slow' $(addprefix tests/,$(QUICK))

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/sqlfluff lint sql
	$(BIN)/lint-imports

bench: .venv/.installed-dev .venv-nannyml
	$(BIN)/python -m tests.benchmarks.speed
	$(BIN)/python -m tests.benchmarks.training
	$(BIN)/python -m tests.benchmarks.scorers
	$(BIN)/python -m tests.benchmarks.detection
	$(BIN)/python -m tests.benchmarks.surges
	$(BIN)/python -m tests.benchmarks.report
	$(BIN)/python -m tests.benchmarks.year

# Writes the references for tables, settings and commands from the code.
docs: .venv/.installed-dev
	$(BIN)/python -m tests.references

# Trains the weights that the package ships.
pretrain: .venv/.installed
	$(BIN)/python -m ghvae.tracking.pretraining

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=...")'
	$(PYTHON) -m venv --upgrade-deps .venv

.venv/.installed: pyproject.toml infra/constraints.txt | $(BIN)/python
	$(BIN)/pip install --quiet -c infra/constraints.txt -e .
	touch $@

.venv/.installed-dev: pyproject.toml infra/constraints.txt | $(BIN)/python
	$(BIN)/pip install --quiet --no-compile -c infra/constraints.txt -e '.[dev]'
	touch $@ .venv/.installed

# NannyML's requirements conflict with ours, and leave out statsmodels.
.venv-nannyml:
	$(PYTHON) -m venv $@
	$@/bin/pip install --quiet nannyml==0.13.1 statsmodels || (rm -r $@; false)
