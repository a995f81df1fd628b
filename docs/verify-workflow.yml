name: ralph-git

on: pull_request

permissions:
  contents: read

jobs:
  verify:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          submodules: recursive
          persist-credentials: false
      # Install your project's toolchain here. Its dependencies come from `setup`.
      - run: cargo install --locked --git "$SOURCE" ralph-git
        env:
          SOURCE: ${{ vars.RALPH_GIT_SOURCE }} # The URL of ralph-git's repository.
        working-directory: ${{ runner.temp }}
      - run: ralph-git verify --base "refs/remotes/origin/$TARGET" --replay --shard "$SHARD" --format github
        env:
          TARGET: ${{ github.base_ref }}
          SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
