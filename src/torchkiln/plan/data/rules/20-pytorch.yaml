# What PyTorch needs to build and to run.
- when: {project: pytorch}
  options: {BUILD_TEST: off}
  source: tools/build_pytorch_libs.py builds the C++ tests unless told not to
- when: {project: pytorch, output: [libtorch, libtorch-static], unless: {output: [wheel, conda]}}
  env: {TORCHKILN_EMPTY_TARGETS: torch_python;functorch;nnapi_backend}
  source: the Python bindings of torch/CMakeLists.txt and functorch/CMakeLists.txt, none of which is in libtorch
- when: {project: pytorch, unless: {cuda: ">=0"}}
  options: {USE_CUDA: off}
  source: upstream would use any toolkit that it finds on the host
- when: {project: pytorch, options: {USE_CUDA: on}, unless: {cuda: ">=0"}}
  refuse:
    key: options.USE_CUDA
    message: USE_CUDA is on, but the recipe has no `cuda` section
    fixes: [{cuda.version: "12.4", cuda.archs: "[8.6]"}, {cuda.version: "12.8", cuda.archs: "[8.6]"}]
    hint: List your own GPUs in cuda.archs.
  source: the toolkit and the architectures are always explicit
- when: {project: pytorch, os: linux, options: {USE_MPS: on}}
  refuse:
    key: options.USE_MPS
    message: USE_MPS is on, but MPS does not exist on {platform}
    fixes: [{options.USE_MPS: "off"}]
    hint: For a Mac, start from the recipe macos-arm64-mps.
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
  reason: PyTorch before 2.3 is written for the C API of NumPy 1, and cannot exchange arrays with NumPy 2
  source: Spack's py-torch
- when: {project: pytorch, version: "<2.10"}
  component: python
  packages: ["setuptools<80", wheel]
  reason: the setup.py of PyTorch before 2.10 is not known to work with later ones
  source: Spack's py-torch
- when: {project: pytorch, version: ">=2.10,<2.15"}
  component: python
  packages: ["setuptools>=77,<82", wheel]
  reason: the setup.py of PyTorch 2.10 to 2.13 is known to work only with those
  source: Spack's py-torch; main left setuptools in the middle of 2.14.0a0 (pytorch/pytorch#189758)
- when: {project: pytorch, version: ">=2.14"}
  component: python
  packages: [python-build, "scikit-build-core>=1.0"]
  reason: it is the build backend of PyTorch from 2.14
  source: pytorch/pytorch#180247
- when: {project: pytorch, version: ">=2.0"}
  component: python
  runtime: [filelock, fsspec, jinja2, networkx, sympy]
  source: install_requires in setup.py
- when: {project: pytorch, version: ">=2.5,<2.7"}
  component: python
  runtime: ["sympy=1.13.1"]
  reason: the wheels of PyTorch 2.5 and 2.6 require exactly that version
  source: install_requires in setup.py
- when: {project: pytorch, version: ">=2.11,<2.13"}
  component: python
  runtime: ["setuptools<82"]
  reason: the wheels of PyTorch 2.11 and 2.12 require it
  source: the metadata of the official 2.11.0 and 2.12.1 wheels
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
  libraries: ["openblas=*=*openmp*"]
  env: {OpenBLAS_HOME: "{prefix}"}
  reason: any other build of OpenBLAS starts a pool of threads beside PyTorch's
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
  refuse: {key: blas, message: "MKL does not exist for {platform}", fixes: [{blas: "null"}]}
  source: MKL is x86_64 only
- when: {blas: accelerate, os: linux}
  refuse: {key: blas, message: "Accelerate does not exist for {platform}", fixes: [{blas: openblas}]}
  source: Accelerate is part of macOS
- when: {project: pytorch, blas: eigen}
  options: {BLAS: Eigen, WITH_BLAS: eigen}
  source: cmake/Dependencies.cmake; unless WITH_BLAS rules them out, FindBLAS.cmake goes on to take any other that it finds
- when: {project: pytorch, options: {USE_SYSTEM_SLEEF: on}}
  component: compiler
  libraries: [sleef]
  source: aten/src/ATen/CMakeLists.txt
- when: {project: pytorch, options: {USE_SYSTEM_PYBIND11: on}}
  component: python
  libraries: [pybind11]
  source: cmake/Dependencies.cmake
- when: {project: pytorch, output: libtorch-static, os: linux}
  runtime: ["gfortran_impl_{subdir}=12"]
  source: it brings libgfortran.a for OpenBLAS, and libgomp.a
