name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  ci:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    container:
      image: debian:12
      # The tests make namespaces and mounts of their own.
      options: --privileged --init
    steps:
      - name: Install git, so that the checkout is a repository
        run: apt-get -qq update && apt-get -qq install --no-install-recommends git ca-certificates
      - uses: actions/checkout@v4
      - run: .ci/run
