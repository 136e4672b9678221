# Every target sets up what it needs in .venv. Pass options as in: make run ARGS="--port 9000"
BIN := .venv/bin
PYTHON ?= $(shell for python in python3 python3.14 python3.13 python3.12 python3.11 python; do \
	$$python -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && echo $$python && break; done)
# Run by root on Debian, the targets install the programs that are missing.
ROOT_ON_DEBIAN := [ "$$(id -u)" = 0 ] && grep -qsx 'ID=debian' /etc/os-release
APT_INSTALL := apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends

.PHONY: run test integration lint package-check browser spreadsheet firefox nginx

run: .venv/installed
	$(BIN)/mdv-dash serve $(ARGS)

# Compiled once, for the many processes that tests start.
test: .venv/installed-dev browser spreadsheet
	$(BIN)/python -m compileall -q mdv_dash
	$(BIN)/python -m pytest -n 2 --dist worksteal $(ARGS)

integration: .venv/installed-integration browser firefox nginx
	PATH="$$PATH:/usr/sbin:$(CURDIR)/.venv/nginx/usr/sbin" $(BIN)/python -m pytest tests/integration $(ARGS)
	$(BIN)/python -m pytest -m slow $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

package-check: .venv/installed
	$(BIN)/python .ci/check_package.py

browser: .venv/installed-dev
	@if command -v chromium || command -v chromium-browser || command -v google-chrome; then :; \
	elif $(ROOT_ON_DEBIAN); then $(APT_INSTALL) chromium; \
	else $(BIN)/playwright install chromium; fi

# The tests open the exports in LibreOffice.
spreadsheet:
	@if command -v soffice; then :; \
	elif $(ROOT_ON_DEBIAN); then $(APT_INSTALL) libreoffice-calc-nogui; \
	else echo "The tests need LibreOffice Calc. Install it, and put soffice on the PATH." >&2; exit 1; fi

firefox:
	@if command -v firefox-esr || command -v firefox; then :; \
	elif $(ROOT_ON_DEBIAN); then $(APT_INSTALL) firefox-esr; \
	else echo "The integration tests need Firefox. Install it, and put firefox on the PATH." >&2; exit 1; fi

# Only unpacked, since installing the package would start a web server on port 80.
nginx: | $(BIN)/pip
	@if command -v nginx || command -v /usr/sbin/nginx || [ -x .venv/nginx/usr/sbin/nginx ]; then :; \
	elif $(ROOT_ON_DEBIAN); then \
		$(APT_INSTALL) openssl && cd .venv && apt-get download -qq nginx && dpkg -x nginx_*.deb nginx && rm nginx_*.deb; \
	else echo "The integration tests need nginx. Install it, and put it on the PATH." >&2; exit 1; fi

$(BIN)/pip:
	$(or $(PYTHON),$(error Python 3.11 or newer is needed. Install it, or name it: make PYTHON=/path/to/python)) -m venv .venv

.venv/installed: pyproject.toml requirements.txt | $(BIN)/pip
	$(BIN)/python -m pip install --disable-pip-version-check -e .
	@touch $@

.venv/installed-dev: pyproject.toml requirements.txt | $(BIN)/pip
	$(BIN)/python -m pip install --disable-pip-version-check -e '.[dev]'
	@touch $@ .venv/installed

.venv/installed-integration: .venv/installed-dev
	$(BIN)/python -m pip install --disable-pip-version-check -e '.[integration]'
	@touch $@
