PYTHON ?= python3
DEMO := .venv-demo/bin
DEV := .venv-dev/bin

.PHONY: demo test benchmark

demo: .venv-demo/ready
	$(DEMO)/evolvarium train ahhs pendulums --agents 2 --out runs/demo
	$(DEMO)/evolvarium watch runs/demo --record runs/demo/champion.gif
	@echo "For a live window, run: $(DEMO)/evolvarium watch runs/demo"
	@echo "To play with the best controllers, run: $(DEMO)/evolvarium demo"

# Many tests start a new Python, which is quick only if it may cache its bytecode.
test: .venv-dev/ready
	$(DEV)/ruff check .
	$(DEV)/ruff format --check .
	$(DEV)/lint-imports --no-logo
	$(DEV)/mypy
	PYTHONDONTWRITEBYTECODE= $(DEV)/pytest -q -n auto --maxprocesses 8 --dist loadfile

benchmark: .venv-dev/ready
	$(DEV)/pip install -q jax envpool
	$(DEV)/python benchmarks/speed.py

.venv-demo/ready: pyproject.toml
	$(PYTHON) -m venv .venv-demo
	$(DEMO)/pip install -q --no-compile -e .
	touch $@

.venv-dev/ready: pyproject.toml
	$(PYTHON) -m venv .venv-dev
	$(DEV)/pip install -q --no-compile -e ".[dev]"
	touch $@
