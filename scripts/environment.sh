# Sourced by the other scripts. It moves to the top of the checkout and defines `environment`.

cd "$(dirname "${BASH_SOURCE[0]}")/.."

TORCH=torch==2.13.0

# environment FOLDER PYTHON INSTALL...
# Activates a virtual environment, after making it if it is missing or out of date.
# Each INSTALL is the arguments of one `pip install`.
environment() {
    local folder=$1 python=$2 stamp install
    shift 2
    stamp="$PWD $* $(cksum < pyproject.toml)"
    if [[ ! -f $folder/stamp || $(< "$folder/stamp") != "$stamp" ]]; then
        echo "Setting up $folder" >&2
        "$python" -m venv "$folder"
        for install in "$@"; do
            read -r -a arguments <<< "$install"
            "$folder/bin/python" -m pip install --quiet --quiet --disable-pip-version-check "${arguments[@]}" >&2
        done
        echo "$stamp" > "$folder/stamp"
    fi
    export PATH="$PWD/$folder/bin:$PATH"
    python -m compileall -q registry pytest_skipper
}

development_environment() {
    environment .venv "${PYTHON:-python3}" "$TORCH" "--editable .[dev]"
}

# Installs Skipper as users have it, not as an editable link to the checkout.
install_skipper() {
    pip install --quiet --quiet --disable-pip-version-check --no-deps --force-reinstall .
}

# Without their dependencies, these leave out OpenVINO's telemetry and keep the pinned torch.
backends_environment() {
    environment .venv-backends "${PYTHON:-python3}" "$TORCH" \
        ".[test] array-api-compat flatbuffers kgb ndindex pandas parameterized pytest-json-report tabulate" \
        "--no-deps openvino==2026.5.1 executorch==1.4.1 torchao"
    # Hypothesis draws examples from the constants in modules outside site-packages, so Skipper can't be editable.
    install_skipper
}
