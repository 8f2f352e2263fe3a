"""Which edits mend a finding, and whether they are safe. `owui_lint.fixes` carries them out."""
