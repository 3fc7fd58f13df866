# For rattler-build. `scripts/package conda` runs it.
context:
  version: 0.1.0

package:
  name: ckptcheck
  version: ${{ version }}

source:
  - path: ../..
  # A folder with the source of cJSON 1.7.13 or later, which is linked statically.
  - path: ${{ env.get("CJSON_SOURCE") }}
    target_directory: cjson

build:
  number: 0
  # Names the architecture, so that the packages of a release can share a folder.
  string: ${{ target_platform | replace("-", "_") }}_0
  # The module is plain Python, so one package serves every version of it.
  python:
    version_independent: true
  script:
    - >-
      cmake -S cjson -B build-cjson -G Ninja -DCMAKE_BUILD_TYPE=Release -DCMAKE_POLICY_VERSION_MINIMUM=3.5
      -DBUILD_SHARED_LIBS=OFF -DCMAKE_POSITION_INDEPENDENT_CODE=ON -DENABLE_CJSON_TEST=OFF
      -DENABLE_CUSTOM_COMPILER_FLAGS=OFF -DCMAKE_INSTALL_PREFIX="$SRC_DIR/bundled" -DCMAKE_INSTALL_LIBDIR=lib
    - cmake --build build-cjson --target install
    - export PKG_CONFIG_PATH="$SRC_DIR/bundled/lib/pkgconfig:$PREFIX/lib/pkgconfig"
    - export LDFLAGS="$LDFLAGS -L$SRC_DIR/bundled/lib -Wl,--exclude-libs,ALL"
    - cmake -S . -B build-conda -G Ninja $CMAKE_ARGS -DCMAKE_INSTALL_PREFIX="$PREFIX" -DBUILD_TESTING=OFF
    - cmake --build build-conda --target install/strip --parallel "$CPU_COUNT"
    - cp -R python/ckptcheck "$SP_DIR"

requirements:
  build:
    - ${{ compiler("c") }}
    - ${{ stdlib("c") }}
    - cmake
    - ninja
    - pkg-config
  host:
    - libdeflate
    - libutf8proc
    - openssl 3.*
    - python >=3.10
    - yaml
    - zlib
  run:
    - python >=3.8
    # Loaded on first use, for URLs.
    - libcurl
    - libexpat
  ignore_run_exports:
    from_package:
      - python

tests:
  - files:
      source:
        - fixtures/release/
        - fixtures/broken/
    script:
      - ckptcheck --version | grep -F "ckptcheck ${{ version }}"
      - ckptcheck verify fixtures/release --strict
      - python -c 'import ckptcheck; assert not ckptcheck.verify("fixtures/broken").passed'

about:
  summary: Verify a release of model checkpoints against its manifest
  license: MIT
  license_file:
    - LICENSE
    - cjson/LICENSE
