name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, macos-15]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    env:
      HQ_TEST_ALL: "1"
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 20
      - name: Let Codex make its sandbox
        if: runner.os == 'Linux'
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: npm run check
      - run: ${{ runner.os == 'Linux' && 'test/with-postgres.sh' || '' }} npm test

  build:
    if: github.ref_type == 'tag'
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - name: Check the tag against the package's version
        run: test "$GITHUB_REF_NAME" = "v$(node -p 'require("./package.json").version')"
      - name: Name this repository in the package, as trusted publishing requires
        run: npm pkg set repository.type=git "repository.url=git+$GITHUB_SERVER_URL/$GITHUB_REPOSITORY.git"
      - run: npm run release
      - uses: actions/upload-artifact@v4
        with:
          name: release
          path: dist/release
          # A rerun of this job finds the artifact of its earlier attempt.
          overwrite: true

  start:
    needs: build
    strategy:
      matrix:
        include:
          - { os: ubuntu-24.04, platform: linux-x64 }
          - { os: ubuntu-24.04-arm, platform: linux-arm64 }
          - { os: macos-15-intel, platform: darwin-x64 }
          - { os: macos-15, platform: darwin-arm64 }
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/download-artifact@v5
        with:
          name: release
      - name: Start a controller from the archive, twice on one state root
        run: |
          shasum -a 256 -c SHA256SUMS
          tar -xzf jg-agent-hq-${{ matrix.platform }}.tar.gz --strip-components 1
          if [ "$RUNNER_OS" = macOS ]; then codesign --verify --strict jg-agent-hq; fi
          for _ in 1 2; do ./jg-agent-hq managed-threads; ./jg-agent-hq stop; done

  publish:
    needs: [test, start]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
      id-token: write
    env:
      GH_REPO: ${{ github.repository }}
    steps:
      - uses: actions/download-artifact@v5
        with:
          name: release
      - uses: actions/setup-node@v5
        with:
          node-version: 24
          check-latest: true
      # Each step skips what is done, so the job can be run again after any of them fails. npm cannot be undone, so it
      # comes after the draft, and the draft is made public last.
      - name: Put the files in a draft release
        run: |
          is_draft=$(gh release view "$GITHUB_REF_NAME" --json isDraft --jq .isDraft || true)
          [ -n "$is_draft" ] || gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes
          [ "$is_draft" = false ] || gh release upload "$GITHUB_REF_NAME" --clobber ./*
        env:
          GH_TOKEN: ${{ github.token }}
      - name: Publish to npm
        if: vars.PUBLISH_TO_NPM == 'true'
        # Trusted publishing needs npm 11.5.1 or later, which the latest Node 24 has. npm refuses a prerelease without a tag.
        run: |
          version=${GITHUB_REF_NAME#v}
          if [[ $version == *-* ]]; then export NPM_CONFIG_TAG=next; fi
          published=$(npm view "jg-agent-hq@$version" version || true)
          [ -n "$published" ] || npm publish "./jg-agent-hq-$version.tgz"
      - name: Make the release public
        run: gh release edit "$GITHUB_REF_NAME" --draft=false
        env:
          GH_TOKEN: ${{ github.token }}
