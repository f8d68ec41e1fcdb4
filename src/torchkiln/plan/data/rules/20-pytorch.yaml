# What PyTorch needs to build and to run.
- when: {project: pytorch}
  options: {BUILD_TEST: off}
  source: tools/build_pytorch_libs.py builds the C++ tests unless told not to
- when: {project: pytorch, unless: {cuda: ">=0"}}
  options: {USE_CUDA: off}
  source: upstream would use any toolkit that it finds on the host
- when: {project: pytorch, options: {USE_CUDA: on}, unless: {cuda: ">=0"}}
  refuse:
    key: options.USE_CUDA
    message: USE_CUDA is on, but the recipe has no `cuda` section
    hint: "Add one, such as cuda: {{version: 12.4, archs: [8.6]}}."
  source: the toolkit and the architectures are always explicit
- when: {project: pytorch, os: linux, options: {USE_MPS: on}}
  refuse:
    key: options.USE_MPS
    message: USE_MPS is on, but MPS does not exist on {platform}
    hint: Start from the recipe macos-arm64-mps, or switch USE_MPS off.
  source: CMakeLists.txt offers USE_MPS only with Apple's SDK
- when: {project: pytorch}
  component: python
  packages: [numpy, packaging, pyyaml, requests, six, typing_extensions]
  runtime: [numpy, setuptools, typing_extensions]
  source: Spack's py-torch; install_requires in setup.py
- when: {project: pytorch, version: "<2.3"}
  component: python
  packages: ["numpy<2"]
  runtime: ["numpy<2"]
  source: Spack's py-torch
- when: {project: pytorch, version: "<2.10"}
  component: python
  packages: ["setuptools<80", wheel]
  source: Spack's py-torch
- when: {project: pytorch, version: ">=2.10,<2.15"}
  component: python
  packages: ["setuptools>=77,<82", wheel]
  source: Spack's py-torch; main left setuptools in the middle of 2.14.0a0 (pytorch/pytorch#189758)
- when: {project: pytorch, version: ">=2.14"}
  component: python
  packages: [python-build, "scikit-build-core>=1.0"]
  source: pytorch/pytorch#180247
- when: {project: pytorch, version: ">=2.0"}
  component: python
  runtime: [filelock, fsspec, jinja2, networkx, sympy]
  source: install_requires in setup.py
- when: {project: pytorch, version: ">=2.5,<2.7"}
  component: python
  runtime: ["sympy=1.13.1"]
  source: install_requires in setup.py
- when: {project: pytorch, os: linux}
  component: python
  runtime: ["libopenblas=*=*pthreads*"]
  source: NumPy is the reference in the verify stage, and must bring no second OpenMP runtime
- when: {project: pytorch, compiler: clang, compiler_version: ">=17,<20"}
  compile_options: [-mllvm=-openmp-opt-disable]  # one word, or ccache takes the second for -o
  source: >-
    with the OpenMPOpt pass, RegisterCPU.cpp takes over 6 minutes in place of 61 s (2.6.0, clang 19), and over 217 s in
    place of 115 s (1.13.1, clang 17)

- when: {project: pytorch, blas: openblas}
  options: {BLAS: OpenBLAS}
  source: cmake/Dependencies.cmake
- when: {blas: openblas}
  component: blas
  packages: ["openblas=*=*openmp*"]
  env: {OpenBLAS_HOME: "{prefix}"}
  source: cmake/Modules/FindOpenBLAS.cmake; the OpenMP build shares PyTorch's threads
- when: {project: pytorch, blas: mkl}
  options: {BLAS: MKL}
  source: cmake/Dependencies.cmake
- when: {blas: mkl}
  component: blas
  packages: [mkl-static, mkl-include]
  env: {INTEL_MKL_DIR: "{prefix}", USE_STATIC_MKL: "1"}
  source: shared MKL loads its kernels by name at run time, so upstream's wheels link it statically
- when: {blas: mkl, platform: [linux-aarch64, macos-arm64]}
  refuse: {key: blas, message: "MKL does not exist for {platform}", hint: Leave `blas` out.}
  source: MKL is x86_64 only
- when: {blas: accelerate, os: linux}
  refuse: {key: blas, message: "Accelerate does not exist for {platform}", hint: Set blas to openblas.}
  source: Accelerate is part of macOS
- when: {project: pytorch, blas: eigen}
  options: {BLAS: Eigen}
  source: cmake/Dependencies.cmake
- when: {project: pytorch, options: {USE_SYSTEM_SLEEF: on}}
  component: compiler
  packages: [sleef]
  source: aten/src/ATen/CMakeLists.txt
- when: {project: pytorch, options: {USE_SYSTEM_PYBIND11: on}}
  component: python
  packages: [pybind11]
  source: cmake/Dependencies.cmake
