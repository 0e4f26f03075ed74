# Each hook always runs, because pre-commit passes no deleted files. The first two are verbose,
# because pre-commit hides the output of a hook that passes. Where no override is involved,
# none prints.
- id: tfoverride-check
  name: tfoverride check
  description: Fail on overrides that are invalid, do nothing or lose something.
  entry: tfoverride hook check
  language: python
  files: &configuration \.(tf|tofu|tfvars)(\.json)?$|(?<!\.lock)(?<!\.tftest)\.hcl(\.json)?$|(^|/)\.tfoverride\.toml$
  types: []
  types_or: [file, symlink]
  always_run: true
  require_serial: true
  verbose: true
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: 3.2.0

- id: tfoverride-preview
  name: tfoverride preview
  description: Print what the override files change. Fails only on errors.
  entry: tfoverride hook preview
  language: python
  files: *configuration
  types: []
  types_or: [file, symlink]
  always_run: true
  require_serial: true
  verbose: true
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: 3.2.0

- id: tfoverride-annotate
  name: tfoverride annotate
  description: Keep a comment above each overridden block that names its override files.
  entry: tfoverride annotate --hook
  language: python
  files: \.(tf|tofu|tfvars)(\.json)?$
  types: []
  types_or: [file, symlink]
  always_run: true
  require_serial: true
  stages: [pre-commit, manual]
  minimum_pre_commit_version: 3.2.0
