# Copy this to .github/workflows/tagsync.yml. The runner stands in the plant, and only calls out.
name: tagsync

on:
  pull_request:
  schedule:
    - cron: "17 2 * * *"

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  TAGSYNC_ADDRESS: ${{ vars.TAGSYNC_ADDRESS }}
  TAGSYNC_TOKEN: ${{ secrets.TAGSYNC_PLAN_TOKEN }}
  STATE_FILE: ${{ vars.STATE_FILE }}
  CHECKPOINT_DISABLE: "1"
  TF_IN_AUTOMATION: "1"
  TF_INPUT: "0"

jobs:
  plan:
    if: github.event_name == 'pull_request' && github.event.pull_request.head.repo.full_name == github.repository
    runs-on: [self-hosted, linux]
    permissions:
      contents: read
      pull-requests: write
    steps:
      - uses: actions/checkout@v4
      - run: terraform init -backend-config="path=$STATE_FILE"
      - run: terraform plan -lock-timeout=10m -out=reviewed.tfplan
      - name: Comment
        env:
          GH_TOKEN: ${{ github.token }}
          PULL_REQUEST: ${{ github.event.pull_request.number }}
          COMMIT: ${{ github.event.pull_request.head.sha }}
        run: |
          terraform show -json reviewed.tfplan | tagsync report --title "$COMMIT" >report.md
          gh pr comment "$PULL_REQUEST" --body-file report.md
      - uses: actions/upload-artifact@v4
        with:
          name: plan
          path: reviewed.tfplan
          retention-days: 14

  apply:
    needs: plan
    runs-on: [self-hosted, linux]
    # Its required reviewers hold this job back, and only it has the apply token.
    environment: plant
    env:
      TAGSYNC_TOKEN: ${{ secrets.TAGSYNC_APPLY_TOKEN }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: plan
      - run: terraform init -backend-config="path=$STATE_FILE"
      - run: terraform apply -lock-timeout=10m reviewed.tfplan

  drift:
    if: github.event_name == 'schedule'
    runs-on: [self-hosted, linux]
    steps:
      - uses: actions/checkout@v4
      - run: terraform init -backend-config="path=$STATE_FILE"
      - name: Definitions
        run: |
          terraform plan -lock-timeout=10m -detailed-exitcode -out=drift.tfplan || status=$?
          if [[ ${status:-0} == 2 ]]; then
            terraform show -json drift.tfplan | tagsync report --title drift >>"$GITHUB_STEP_SUMMARY"
          fi
          exit "${status:-0}"
      # A conflict gives a plan nothing to do, so only this fails on one.
      - name: Conflicts
        run: tagsync preview boilers
      - name: Values
        run: tagsync verify boilers --start '*-2d'
