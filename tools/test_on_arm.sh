#!/usr/bin/env bash
# Cross-compiles the kernels for 64-bit Arm, and runs pytest under qemu-user with this script's arguments.
# The Arm Python is Debian 12's, unpacked into .venv-arm. There is no ROS in it, so the node tests skip.
set -euo pipefail
cd "$(dirname "$0")/.."
folder=$PWD/.venv-arm
root=$folder/root
packages=$root/usr/local/lib/python3.11/dist-packages
unset PYTHONPATH LD_LIBRARY_PATH

for program in aarch64-linux-gnu-gcc qemu-aarch64 mmdebstrap; do
  if ! command -v $program >/dev/null; then
    echo "error: sudo apt install gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user mmdebstrap debian-archive-keyring" >&2
    exit 1
  fi
done

if [ ! -f "$folder/unpacked" ]; then
  rm -rf "$folder"
  python3 -m venv "$folder/host"
  mmdebstrap --quiet --variant=extract --mode=chrootless --architectures=arm64 \
    --include=python3,libpython3-dev,libstdc++6 bookworm "$root"
  # qemu looks for every path here first, so such folders as /tmp and /dev would hide the host's.
  find "$root" -mindepth 1 -maxdepth 1 ! -name lib ! -name usr -exec rm -r {} +
  mkdir "$folder/sysconfig"
  cp "$root/usr/lib/python3.11/_sysconfigdata__aarch64-linux-gnu.py" "$folder/sysconfig"
  # The tests start sys.executable, which -0 makes this script, so that children are emulated too.
  cat >"$folder/arm-python" <<SCRIPT
#!/bin/sh
exec qemu-aarch64 -cpu cortex-a72 -L "$root" -E PYTHONHOME="$root/usr" -0 "\$0" "$root/usr/bin/python3.11" -s "\$@"
SCRIPT
  chmod +x "$folder/arm-python"
  touch "$folder/unpacked"
fi

if [ requirements/run.txt -nt "$folder/installed" ] || [ requirements/test.txt -nt "$folder/installed" ]; then
  install=("$folder/host/bin/pip" install --quiet --disable-pip-version-check --upgrade)
  "${install[@]}" setuptools Cython numpy
  "${install[@]}" --target "$packages" --python-version 3.11 --only-binary :all: \
    --platform manylinux2014_aarch64 --platform manylinux_2_28_aarch64 \
    -r requirements/run.txt -r requirements/test.txt
  touch "$folder/installed"
fi

# The host's Python builds, with the Arm Python's compiler, flags and headers.
PYTHONPATH=$folder/sysconfig _PYTHON_SYSCONFIGDATA_NAME=_sysconfigdata__aarch64-linux-gnu \
  _PYTHON_HOST_PLATFORM=linux-aarch64 CC=${ARM_CC:-aarch64-linux-gnu-gcc} \
  CPPFLAGS="-I$root/usr/include/python3.11 -I$packages/numpy/_core/include -idirafter $root/usr/include" \
  "$folder/host/bin/python" setup.py --quiet build_ext --inplace

# A fused multiply-add rounds once, so its result could differ from x86-64's in the last bit.
if find body_tools -name '*aarch64*.so' -exec aarch64-linux-gnu-objdump -d {} + |
  grep -E '\s(fn?madd|fn?msub|fmla|fmls)\s'; then
  echo "error: a kernel has fused multiply-adds" >&2
  exit 1
fi

# That test would count the emulator's memory as ours.
PYTHONDONTWRITEBYTECODE='' PYTHONPATH=$PWD exec "$folder/arm-python" -m pytest \
  --deselect test/model/test_batches.py::test_a_batch_takes_little_memory_beyond_its_result "$@"
