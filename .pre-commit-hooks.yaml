- id: owui-check
  name: owui-check
  description: Check Open WebUI extensions
  entry: owui-check
  language: python
  types: [python]
  require_serial: true
- id: owui-fix
  name: owui-fix
  description: Apply the safe fixes to Open WebUI extensions
  entry: owui-fix
  language: python
  types: [python]
  require_serial: true
