name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-22.04, name: linux-x86_64 }
          - { runner: ubuntu-22.04-arm, name: linux-aarch64 }
          - { runner: macos-latest, name: macos-aarch64 }
          - { runner: windows-latest, name: windows-x86_64 }
    runs-on: ${{ matrix.runner }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Build and try the command
        run: |
          rustup update stable --no-self-update
          cargo +stable install --locked --path crates/cli --root staged --target-dir target/command
          staged/bin/meshkiln remesh --sample -o kiln.glb
      - name: Build the wheel
        uses: PyO3/maturin-action@v1
        with:
          args: --release --out dist
          manylinux: "2_28"
          rust-toolchain: stable
      - name: Try the wheel
        run: |
          python -m pip install dist/*.whl
          python -c "import meshkiln; assert meshkiln.info('kiln.glb')['triangles'] > 0"
      - name: Pack the command
        env:
          NAME: meshkiln-${{ matrix.name }}
        run: |
          mkdir "$NAME" archives
          cp staged/bin/* LICENSE-* README.md "$NAME"
          tar -czf "archives/$NAME.tar.gz" "$NAME"
          cp dist/*.whl archives
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.name }}
          path: archives

  release:
    if: startsWith(github.ref, 'refs/tags/')
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          path: archives
          merge-multiple: true
      - env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" archives/* --repo "$GITHUB_REPOSITORY" --draft --generate-notes
