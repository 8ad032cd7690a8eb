# Each target sets up .venv first. In an environment of your own (conda), pass PYTHON=python.
PYTHON ?= .venv/bin/python
SETUP := $(if $(filter .venv/bin/python,$(PYTHON)),.venv/installed)
PYTEST := $(PYTHON) -m pytest -q -n auto --maxprocesses 4

.PHONY: book pdf test test-site test-course test-portable test-oldest lint lab notebooks course bench clean

book: $(SETUP)
	$(PYTHON) -m booktools.build

pdf: book
	$(PYTHON) -m booktools.pdf

test: $(SETUP)
	$(PYTEST)

test-site: $(SETUP)
	$(PYTHON) -m pytest -m site tests/book

test-course: $(SETUP)
	$(PYTEST) -m course --dist load tests/book

# Another processor's rounding, imitated on x86: no AVX2 or AVX-512, and older BLAS kernels.
test-portable: $(SETUP)
	NPY_DISABLE_CPU_FEATURES="X86_V3 X86_V4 AVX512_ICL AVX512_SPR" OPENBLAS_CORETYPE=Nehalem \
		NUMBA_CPU_NAME=generic $(PYTEST) book

# The package's own tests, with each dependency at the lowest version that pyproject.toml allows.
test-oldest: $(SETUP)
	$(PYTHON) -m venv .venv-oldest
	sed -n '/^dependencies/,/^]/s/.*"\(.*\)>=\(.*\)".*/\1==\2/p' pyproject.toml > .venv-oldest/oldest.txt
	.venv-oldest/bin/python -m pip install --quiet --constraint .venv-oldest/oldest.txt \
		--editable ".[test]" nbval==0.11.0 nbclient beautifulsoup4
	.venv-oldest/bin/python -m pytest -q -n auto --maxprocesses 4 tests --ignore tests/book

lint: $(SETUP)
	$(PYTHON) -m ruff check .
	$(PYTHON) -m ruff format --check .
	$(PYTHON) -m mypy

lab: $(SETUP)
	$(PYTHON) -m jupyterlab book

notebooks: $(SETUP)
	$(PYTHON) -m booktools.execute $(NOTEBOOKS)

course: $(SETUP)
	$(PYTHON) -m booktools.course course

bench: $(SETUP)
	$(PYTHON) -m pip install --quiet --constraint constraints.txt --editable ".[bench]"
	$(PYTHON) -m benchmarks $(AREAS)

clean:
	rm -rf _build

.venv/installed: pyproject.toml constraints.txt
	python3 -m venv .venv
	$(PYTHON) -m pip install --constraint constraints.txt --editable ".[book,test]"
	touch $@
