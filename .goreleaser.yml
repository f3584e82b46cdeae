# The files that the Terraform and OpenTofu registries expect of a provider. `make dist` and `make release` run this.
version: 2
project_name: terraform-provider-tagsync

builds:
  - binary: "{{ .ProjectName }}_v{{ .Version }}"
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags: ["-s -w -X github.com/tagsync/terraform-provider-tagsync/runtime/api.Version={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"
    goos: [linux, windows, darwin]
    goarch: [amd64, arm64]

archives:
  - formats: [zip]
    name_template: "{{ .ProjectName }}_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    files: [README.md, CHANGELOG.md, .github/console.png, docs, examples/quickstart/*.tf]

checksum:
  name_template: "{{ .ProjectName }}_{{ .Version }}_SHA256SUMS"
  extra_files: &manifest
    - glob: terraform-registry-manifest.json
      name_template: "{{ .ProjectName }}_{{ .Version }}_manifest.json"

# The registries want a binary signature, not an armoured one.
signs:
  - artifacts: checksum
    args: [--batch, --local-user, "{{ .Env.GPG_FINGERPRINT }}", --output, "${signature}", --detach-sign, "${artifact}"]

# No suffix, since `terraform init` passes over a prerelease unless the configuration names it.
snapshot:
  version_template: '{{ envOrDefault "VERSION" (incpatch .Version) }}'

release:
  draft: true
  prerelease: auto
  extra_files: *manifest

changelog:
  disable: true
