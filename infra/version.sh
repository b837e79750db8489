#!/usr/bin/env bash
# Prints the version of this archive, or of this checkout unless VERSION names another.
set -euo pipefail

if [[ -f VERSION ]]; then
  version=$(<VERSION)
else
  version=${VERSION:-$(git describe --tags --always --dirty 2>/dev/null || echo devel)}
fi

# It goes into file names, a linker flag and a template.
if [[ ! $version =~ ^[A-Za-z0-9][-A-Za-z0-9.+_]{0,63}$ ]]; then
  printf 'The version %q is not up to 64 letters, digits and -.+_ signs. Name another, as in VERSION=v1.2.3.\n' "$version" >&2
  exit 2
fi
echo "$version"
