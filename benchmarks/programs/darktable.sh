#!/bin/sh
# usage: darktable.sh IMAGE DEVICE. Denoises and sharpens the image with darktable 4.2.
# darktable leaves a CPU device off unless it is named, in small letters and digits: `amdepyc`.
out=$(mktemp -d)
trap 'rm -rf "$out"' EXIT
darktable-cli "$1" "$(dirname "$0")/darktable.xmp" "$out/out.pfm" --width 800 --hq true --core \
  --library :memory: --configdir "$out" --conf opencl=TRUE \
  --conf "cldevice_v4_$2=0 1000 0 16 16 128 0 0 0.1 0.000" &&
  echo "output $(md5sum < "$out/out.pfm")"
