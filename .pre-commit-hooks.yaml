# The command stands in `args`, so that a project in a subfolder can put `-C DIR` before it.
- id: vkgen-check
  name: vkgen build --check
  description: Fails if the committed output is not what the templates generate.
  entry: vkgen
  args: [build, --check]
  language: python
  pass_filenames: false
  always_run: true # a commit that only deletes files counts too

- id: vkgen-lint
  name: vkgen lint
  description: Fails on shaders that compile, but fail on some devices.
  entry: vkgen
  args: [lint]
  language: python
  pass_filenames: false
  always_run: true
