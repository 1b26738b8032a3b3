#!/usr/bin/env bash
# Packs the built programs, their libraries and the CUDA module's sources, for gpu_check.sh on another machine.
set -euo pipefail
cd "$(dirname "$0")/.."

bundle=build/loadline-gpu-check
rm -rf $bundle
mkdir -p $bundle/bin/lib $bundle/bin/libc
cp -r bootstrap CMakeLists.txt cmake include base ops kernels tests bench $bundle
cp build/loadline build/bench_gpu_kernels $bundle/bin
for library in $(ldd build/loadline | grep -o '/[^ ]*'); do
    case ${library##*/} in
    ld-* | libc.so* | libm.so*) cp "$library" $bundle/bin/libc ;;
    *) cp "$library" $bundle/bin/lib ;;
    esac
done
# The CUDA libraries load these too, and before glibc 2.34 they work only with their own libc.
for library in libdl.so.2 libpthread.so.0 librt.so.1; do
    cp "$(cc -print-file-name=$library)" $bundle/bin/libc
done
tar -czf $bundle.tar.gz -C build "${bundle#build/}"
echo "$bundle.tar.gz is $(du -h $bundle.tar.gz | cut -f1). Unpack it beside the GPU, and run ./bootstrap gpu-check there."
