site_name: harness-compare
site_description: Choose an agent framework from recorded evidence, and crash-test your own agent.
use_directory_urls: false
hooks: [maintenance/site_hook.py]
extra_css: [style.css]
theme:
  name: material
  font: false
  features: [content.code.copy, content.tabs.link, navigation.sections]
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
      toggle: { icon: material/weather-night, name: Dark }
    - media: "(prefers-color-scheme: dark)"
      scheme: slate
      toggle: { icon: material/weather-sunny, name: Light }
markdown_extensions:
  attr_list: {}
  tables: {}
  toc: { permalink: true }
  pymdownx.details: {}
  pymdownx.highlight: {}
  pymdownx.superfences: {}
  pymdownx.tabbed: { alternate_style: true }
validation:
  omitted_files: warn
  anchors: warn
nav:
  - Start: index.md
  - Choose a framework:
      - choosing.md
      - report.md
      - frameworks.md
      - probes.md
      - remedies.md
      - patterns.md
      - scorecard.md
      - method.md
  - Check your agent:
      - checking.md
      - agent-file.md
      - testing.md
  - Each framework: [] # The hook fills this in.
  - Reference:
      - commands.md
      - upgrades.md
      - scenarios.md
      - fake-llm.md
      - adding-a-harness.md
      - engines.md
  - Maintain:
      - architecture.md
      - speed.md
      - maintaining.md
