# shellcheck shell=bash
# Installs the lists in environments/ from conda-forge, without root. Sourced by ./dev.

environments=${ANYWARP_ENVS:-$PWD/.envs}
if [[ -z ${ANYWARP_ENVS:-} && $environments == *[!A-Za-z0-9/._+-]* ]]; then
  # The toolchain's own scripts break on a path with spaces or punctuation.
  environments=${XDG_CACHE_HOME:-$HOME/.cache}/anywarp-environments
fi
environments=$(realpath -m "$environments")

die() {
  echo "dev: $*" >&2
  exit 1
}

specs_in() {
  grep -hvE '^\s*(#|$)' "$@" | tr -d '\r'
}

# py-rattler, from PyPI, is a conda installer in one wheel. It fetches micromamba, which does the rest.
bootstrap_micromamba() {
  local folder=$environments/bootstrap python=python3
  echo "dev: found no micromamba, mamba or conda; fetching micromamba with Python" >&2
  python3 -c 'import sys; sys.exit(sys.version_info < (3, 10))' ||
    die "install micromamba, mamba or conda, or Python 3.10 or later with pip."
  if ! python3 -m pip --version >/dev/null 2>&1; then
    python3 -m venv "$folder/venv" || die "install pip for python3, or micromamba, mamba or conda."
    python=$folder/venv/bin/python
  fi
  "$python" -m pip install --quiet --upgrade --target "$folder/python" 'py-rattler>=0.20,<1' >&2
  PYTHONPATH=$folder/python "$python" tools/fetch_micromamba.py "$folder/micromamba" "$folder/cache"
}

# Sets $installer.
find_installer() {
  local fetched=$environments/bootstrap/micromamba/bin/micromamba
  for installer in micromamba "${MAMBA_EXE:-}" mamba conda "${CONDA_EXE:-}" "$fetched"; do
    if command -v "$installer" >/dev/null; then
      return
    fi
  done
  bootstrap_micromamba
}

# They are only in the installer's cache, which may be cleaned before a package is made.
keep_licences() {
  local record unpacked kept=$1/.anywarp/licences
  mkdir -p "$kept"
  for record in "$1"/conda-meta/*.json; do
    unpacked=$(sed -n '/"extracted_package_dir"/{s/.*: *"\(.*\)".*/\1/p;q}' "$record")
    if [ -d "$unpacked/info/licenses" ]; then
      cp -RfT "$unpacked/info/licenses" "$kept/$(basename "$record" .json)"
    fi
  done
}

# install_layer ENVIRONMENT LIST [INSTALLER OPTION...] adds environments/LIST.txt to an environment.
# The environment keeps a copy of each list that it has, and is left alone while that covers it.
install_layer() {
  local prefix=$environments/$1 list=environments/$2.txt action=create specs
  local receipts=$prefix/.anywarp
  local receipt=$receipts/${2//\//-}.txt
  shift 2
  [ -f "$list" ] || die "there is no $list."
  if [ -f "$receipt" ] && ! grep -qvxFf "$receipt" <(specs_in "$list"); then
    return
  fi
  [ "$(uname -sm)" = "Linux x86_64" ] || die "anywarp builds on x86-64 Linux only."
  find_installer
  echo "dev: installing $list into $prefix" >&2
  rm -f "$receipt"
  [ ! -d "$prefix/conda-meta" ] || action=install
  # The other layers' pins must go on holding.
  mapfile -t specs < <(specs_in --no-messages "$list" "$receipts"/*.txt)
  "$installer" "$action" --yes --quiet --prefix "$prefix" --override-channels \
    --channel conda-forge "$@" "${specs[@]}" >&2 ||
    die "$installer could not install $list. Check the network and the free disk space."
  keep_licences "$prefix"
  specs_in "$list" >"$receipt"
}

install_environment() {
  install_layer "$1" "$@"
}

# install_wheels ENVIRONMENT LIST adds what environments/LIST.pypi has, if there is such a file.
install_wheels() {
  local list=environments/$2.pypi
  [ -f "$list" ] || return 0
  "$environments/$1/bin/python" -m pip install --quiet --root-user-action=ignore -r "$list" >&2 ||
    die "pip could not install $list. Check the network and the free disk space."
}

# install_alone ENVIRONMENT LIST adds the one build that environments/LIST.alone names, if there is
# such a file. Given an address, the installer does not ask whether its dependencies can be had.
install_alone() {
  local prefix=$environments/$1 list=environments/$2.alone spec address
  [ -f "$list" ] || return 0
  spec=$(specs_in "$list")
  [ ! -f "$prefix/conda-meta/${spec//=/-}.json" ] || return 0
  find_installer
  echo "dev: installing $list into $prefix" >&2
  address=$("$installer" search --json --override-channels --channel conda-forge "$spec" |
    sed -n 's/.*"url": *"\([^"]*\)".*/\1/p') || true
  "$installer" install --yes --quiet --prefix "$prefix" "${address:-$spec}" >&2 ||
    die "$installer could not install $list. Check the network and the free disk space."
}

# install_client ENVIRONMENT CLIENT installs what `anywarp env create CLIENT` does, and then what the
# checks use beside it.
install_client() {
  local list
  for list in "clients/$2" "$1"; do
    [ ! -f "environments/$list.txt" ] || CONDA_OVERRIDE_CUDA=13.0 install_layer "$1" "$list"
    install_wheels "$1" "$list"
    install_alone "$1" "$list"
  done
}
