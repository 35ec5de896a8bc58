site_name: skdtcomb
theme:
  name: readthedocs
  highlightjs: false
markdown_extensions: [pymdownx.superfences, tables]
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_style: numpy
            inherited_members: true
            merge_init_into_class: true
            show_bases: false
            show_root_heading: true
            show_source: false
            filters: ["!^_"]
validation:
  omitted_files: warn
  anchors: warn
nav:
  - Getting started: index.md
  - Methods:
      - choosing.md
      - combiners.md
      - objectives.md
      - nonlinear.md
      - catalogue.md
      - longitudinal.md
      - imbalanced.md
  - Assessment:
      - cutoffs.md
      - roc.md
      - validation.md
      - reports.md
  - Practice:
      - inputs.md
      - parallel.md
      - coming-from-r.md
      - performance.md
      - contributing.md
  - api.md
