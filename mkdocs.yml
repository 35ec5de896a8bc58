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
  - Fit:
      - choosing.md
      - auto.md
      - panels.md
      - inputs.md
      - combiners.md
      - objectives.md
      - nonlinear.md
      - catalogue.md
      - imbalanced.md
      - longitudinal.md
      - survival.md
  - Choose a cut-off: cutoffs.md
  - Validate:
      - validation.md
      - roc.md
  - Report:
      - reports.md
      - planning.md
  - Hand over: rules.md
  - Reference:
      - methods.md
      - performance.md
      - parallel.md
      - coming-from-r.md
      - contributing.md
      - api.md
