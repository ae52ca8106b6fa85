#!/usr/bin/env bash
# Installs the Python SDK into .venv as a user would, and runs all that needs Python. PYTHON chooses the interpreter.
set -euo pipefail
cd "$(dirname "$0")/../.."

[[ -x .venv/bin/python ]] || "${PYTHON:-python3}" -m venv .venv
PATH=$PWD/.venv/bin:$PWD/node_modules/.bin:$PATH
pip install --quiet --disable-pip-version-check './sdk/python[dev]' \
  -r examples/two-languages/requirements.txt -r examples/other-frameworks/requirements.txt

ruff check .
ruff format --check .
(cd sdk/python && mypy && pytest --quiet)
mypy --strict examples/python examples/other-frameworks
vitest run --config vitest.python.config.js
