# With ROS 2 sourced, that ROS is used and colcon builds the messages. Otherwise pip brings ROS.
PYTHON ?= python3
BIN := .venv/bin
SOURCES := pyproject.toml hatch_build.py $(wildcard src/mhc_msgs/*/*)
ifdef ROS_DISTRO
VENV_FLAGS := --system-site-packages
MESSAGES := install/mhc_msgs
ROS := . install/local_setup.sh &&
endif

.PHONY: demo install test

demo: .venv/.base $(MESSAGES)
	$(ROS) $(BIN)/mhc up --tour

install: .venv/.all $(MESSAGES)

test: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy
	$(ROS) $(BIN)/pytest

$(BIN)/uv:
	$(PYTHON) -m venv $(VENV_FLAGS) .venv
	$(BIN)/pip install --quiet uv

.venv/.base: $(SOURCES) | $(BIN)/uv
	$(BIN)/uv pip install --python $(BIN)/python --reinstall-package mhc --editable .
	touch $@

# torch comes through pip, whose settings may name a build for the CPU alone.
.venv/.all: $(SOURCES) | $(BIN)/uv
	$(BIN)/pip install --quiet $$(grep -o 'torch==[0-9.]*' pyproject.toml)
	$(BIN)/uv pip install --python $(BIN)/python --reinstall-package mhc --editable '.[all]'
	touch .venv/.base $@

install/mhc_msgs: $(SOURCES)
	colcon build --packages-select mhc_msgs
	touch $@
