# Has Codex review each pull request, and puts the review in the job's summary.
# Copy this file to .github/workflows/. Set the secret CODEX_API_KEY, and set the variable JG_AGENT_HQ_PACKAGE to what
# npm should install, such as the URL of a release's tarball.
name: Review

on: pull_request

permissions:
  contents: read

jobs:
  review:
    # A pull request from a fork gets no secrets.
    if: github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          # The agent can read the checkout, so leave no token in it.
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 24
          package-manager-cache: false
      - name: Install
        env:
          PACKAGE: ${{ vars.JG_AGENT_HQ_PACKAGE }}
        run: npm install --global "$PACKAGE" @openai/codex
      - name: Let Codex make its sandbox
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - name: Review
        shell: bash
        # Text from the event goes in through variables. Written into the script, it would run as shell code.
        env:
          CODEX_API_KEY: ${{ secrets.CODEX_API_KEY }}
          TITLE: ${{ github.event.pull_request.title }}
          BODY: ${{ github.event.pull_request.body }}
          BASE: ${{ github.event.pull_request.base.sha }}
        run: |
          {
            printf 'Title: %s\n\n%s\n\n' "$TITLE" "$BODY"
            git diff "$BASE...HEAD"
          } > "$RUNNER_TEMP/change.txt"
          jg-agent-hq run "Review this pull request. List its faults, the worst first." \
            --provider codex --sandbox read-only --permission-mode never --timeout 900 \
            < "$RUNNER_TEMP/change.txt" >> "$GITHUB_STEP_SUMMARY"
      - name: Stop the agent
        if: always()
        run: jg-agent-hq stop || true
