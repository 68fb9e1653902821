# Installs system packages for scripts/demo, scripts/test and .ci/run, which source this file.

# The libraries that winit loads to open a window on X11.
x11_packages=(libx11-xcb1 libxcursor1 libxi6 libxkbcommon-x11-0)

if ! command -v cargo >/dev/null; then
  echo "error: cargo is missing: install Rust from https://rustup.rs" >&2
  exit 1
fi

has_apt() { command -v apt-get >/dev/null && command -v dpkg-query >/dev/null; }

is_installed() { [[ $(dpkg-query -W -f '[${db:Status-Status}]' "$1" 2>/dev/null) == *'[installed]'* ]]; }

as_root() { if [[ $EUID == 0 ]]; then "$@"; else sudo "$@"; fi; }

update_package_lists() {
  # One unreachable source makes this fail, though the others may have all that is needed.
  [[ -n ${lists_updated-} ]] || as_root apt-get update -qq || true
  lists_updated=1
}

# Whether this release of Debian or Ubuntu has the package.
is_offered() {
  has_apt && update_package_lists && [[ -n $(apt-cache madison "$1") ]]
}

# need WHAT PACKAGE...: installs those packages that are missing. Without apt, it only names WHAT.
need() {
  local what=$1 package missing=()
  shift
  if ! has_apt; then
    echo "Not Debian or Ubuntu, so nothing is installed. This needs $what."
    return
  fi
  for package; do
    is_installed "$package" || missing+=("$package")
  done
  if ((${#missing[@]})); then
    echo "Installing with apt-get, for $what: ${missing[*]}"
    update_package_lists
    as_root env DEBIAN_FRONTEND=noninteractive \
      apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
  fi
}
