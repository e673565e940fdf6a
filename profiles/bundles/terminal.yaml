description: One lasting shell and an editor
plugins: [persistent-bash, str-replace-editor]
