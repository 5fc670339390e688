PYTHON ?= python$(shell cat .python-version)
DEMO := .venv-demo/bin
DEV := .venv-dev/bin

.PHONY: demo test docs benchmark

demo: .venv-demo/ready
	$(DEMO)/evolvarium train ahhs pendulums --agents 2 --out runs/demo
	$(DEMO)/evolvarium watch runs/demo --record runs/demo/champion.gif
	@echo "For a live window, run: $(DEMO)/evolvarium watch runs/demo"
	@echo "To play with the best controllers, run: $(DEMO)/evolvarium demo"

# Many tests start a new Python, which is quick only if it may cache its bytecode.
test: .venv-dev/ready docs
	$(DEV)/ruff check .
	$(DEV)/ruff format --check .
	$(DEV)/lint-imports --no-logo
	$(DEV)/mypy --num-workers auto
	PYTHONDONTWRITEBYTECODE= $(DEV)/pytest -q -n auto --maxprocesses 8 --dist loadfile

docs: .venv-dev/ready
	NO_MKDOCS_2_WARNING=1 $(DEV)/mkdocs build
	@echo "To read and search it, run: $(DEV)/mkdocs serve"

docs/tutorial.ipynb: docs/tutorial.md | .venv-dev/ready
	$(DEV)/jupytext --to notebook --set-kernel python3 $<

benchmark: .venv-dev/ready
	$(DEV)/pip install -q jax envpool
	$(DEV)/python benchmarks/speed.py

.venv-demo/ready: pyproject.toml .python-version
	$(PYTHON) -m venv --clear .venv-demo
	$(DEMO)/pip install -q --no-compile -e .
	touch $@

.venv-dev/ready: pyproject.toml .python-version
	$(PYTHON) -m venv --clear .venv-dev
	$(DEV)/pip install -q --no-compile -e ".[dev]"
	touch $@
