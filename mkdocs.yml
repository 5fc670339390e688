site_name: Evolvarium
site_description: Evolved, decentralised robot control
strict: true
use_directory_urls: false
hooks: [docs/site/hooks.py]
watch: [README.md, CHANGELOG.md, evolvarium]
exclude_docs: |
  site/*
  !site/*.css
extra_css: [site/style.css]

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false  # web fonts would come from another host
  icon:
    logo: material/dna
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
      primary: blue grey
    - media: "(prefers-color-scheme: dark)"
      scheme: slate
      primary: blue grey
  features: [content.code.copy, navigation.footer, navigation.tabs, search.highlight, toc.follow]

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
      # The same anchors as a repository's own viewer gives.
      slugify: !!python/object/apply:pymdownx.slugs.slugify {kwds: {case: lower}}

plugins:
  - search:
      separator: '[\s\-.,:()\[\]"]+'  # so that "train" finds evolvarium.train
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            members: false  # each entry lists those that are for users
            docstring_section_style: list
            docstring_options: {returns_multiple_items: false, returns_named_value: false}
            separate_signature: true
            line_length: 72
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            show_labels: false
            show_symbol_type_heading: true

nav:
  - Home: index.md
  - Tutorial:
      - tutorial.md
      - Download it as a notebook: tutorial.ipynb
  - Using it:
      - Environments: interfaces.md
      - training.md
      - experiments.md
      - benchmarking.md
      - watching.md
      - analysis.md
      - commands.md
  - Your own parts:
      - own-controller.md
      - own-task.md
      - rules.md
      - own-optimiser.md
      - extending.md
      - other-libraries.md
  - What is built in:
      - pendulums.md
      - tmaze.md
      - methods.md
      - leaderboard.md
      - zoo.md
  - The papers:
      - reproducing.md
      - hormones-paper.md
      - modular-paper.md
  - Reference:
      - API:
          - Overview: reference.md
          - reference/training.md
          - reference/experiments.md
          - reference/controllers.md
          - reference/tasks.md
          - reference/methods.md
          - reference/libraries.md
          - reference/analysis.md
      - files.md
      - performance.md
      - changelog.md
      - architecture.md
