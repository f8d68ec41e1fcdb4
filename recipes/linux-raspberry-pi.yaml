schema: 1
extends: linux-cpu-mirror
description: PyTorch 2.6.0 for the Raspberry Pi 4 and 5, cross-compiled on x86_64 from a Debian mirror and conda-forge
platform: linux-aarch64
build_platform: linux-x86_64
cpu: cortex-a72
# That of Raspberry Pi OS 12, which is Debian 12.
python: 3.11
# Debian's OpenMP and OpenBLAS, which the artifacts bundle, need glibc 2.34.
package: {manylinux: "2_34"}
toolchain:
  # The release of the overlay at third_party/protobuf.
  tools: [libprotobuf=3.21.12]
  packages: [pybind11=2.13]
  # SymPy requires it.
  runtime: [gmpy2]
  # Not every mirror of conda-forge has these for Arm.
  substitutes:
    - replaces: llvm-openmp
      deb: pool/main/l/llvm-toolchain-19/libomp5-19_19.1.7-3~deb12u1_arm64.deb
      sha256: 12f50a5e0d06120edf5e7d427bf2b9fc7320685c150c8a80e7770e41710abd25
      files:
        lib/libomp.so.5: usr/lib/llvm-19/lib/libomp.so.5
        lib/libomp.so: usr/lib/llvm-19/lib/libomp.so.5
        # So OpenBLAS, which gcc compiled, shares PyTorch's threads.
        lib/libgomp.so.1: usr/lib/llvm-19/lib/libomp.so.5
    - replaces: openblas
      deb: pool/main/o/openblas/libopenblas0-openmp_0.3.21+ds-4_arm64.deb
      sha256: 202482205beaebdc03f31a41351939add2ddac5b45c3e807a9fb0c978136985f
      files:
        lib/libopenblas.so.0: usr/lib/aarch64-linux-gnu/openblas-openmp/libopenblasp-r0.3.21.so
        lib/libopenblas.so: usr/lib/aarch64-linux-gnu/openblas-openmp/libopenblasp-r0.3.21.so
      depends: [libgfortran5]
    - replaces: openblas
      deb: pool/main/o/openblas/libopenblas-openmp-dev_0.3.21+ds-4_arm64.deb
      sha256: 317b270a3ed2aaa486f76a5d4ae70271f9cb1e5d115408655a1843b851eea9f1
      files: {include/openblas: usr/include/aarch64-linux-gnu/openblas-openmp}
    - replaces: sleef
      deb: pool/main/s/sleef/libsleef3_3.5.1-3_arm64.deb
      sha256: bfad1ccceeb64f4ce60d5e5c5304f647e35856d2af76607026d65f508d2a5265
      files:
        lib/libsleef.so.3: usr/lib/aarch64-linux-gnu/libsleef.so.3.5.1
        lib/libsleef.so: usr/lib/aarch64-linux-gnu/libsleef.so.3.5.1
    - replaces: sleef
      deb: pool/main/s/sleef/libsleef-dev_3.5.1-3_arm64.deb
      sha256: d8a45cfddae9e98fc3fca664b4719790c2b69778032d93cd3e7429119ece9db5
      files: {include/sleef.h: usr/include/aarch64-linux-gnu/sleef.h}
    # The rest are only for running Arm's Python: in the verify stage, and in an extension's build.
    - replaces: numpy
      deb: pool/main/n/numpy/python3-numpy_1.24.2-1+deb12u1_arm64.deb
      sha256: 089b21eeebd9d98a5a0adc53b608c9c889e11038b6b06a3bb6778c481e12f4b7
      files:
        lib/python3.11/site-packages/numpy: usr/lib/python3/dist-packages/numpy
        lib/python3.11/site-packages/numpy-1.24.2.egg-info: usr/lib/python3/dist-packages/numpy-1.24.2.egg-info
      depends: [libblas, liblapack]
    - replaces: gmpy2
      deb: pool/main/p/python-gmpy2/python3-gmpy2_2.1.2-2+b1_arm64.deb
      sha256: 87eb9ae87247d74afe92bfd41bab44bd7b655f0b9b6f3a72c49cdea8eb80754c
      # conda-forge's SymPy requires it, and works without it.
      files: {}
