site_name: qverdict
use_directory_urls: false

theme:
  font: false
  features: [content.code.copy, navigation.sections, search.highlight]

markdown_extensions: [pymdownx.highlight, pymdownx.superfences, { toc: { permalink: true } }]

extra:
  polyfills: [assets/iframe-worker.js]

plugins:
  - search
  - offline
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: numpy
            docstring_section_style: list
            docstring_options: { warnings: false }
            filters: ["^(fit|predict|predict_proba|decision_function|transform|inverse_transform|bloch_vectors)$"]
            heading_level: 3
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_root_heading: true
            show_source: false

nav:
  - index.md
  - tutorial.md
  - How to: [how-to/own-circuit.md, how-to/choose-an-encoding.md, how-to/test-set.md, how-to/wide-table.md, how-to/results-from-elsewhere.md, how-to/pytorch-and-notebooks.md, how-to/images.md, how-to/series.md, how-to/quantum-states.md, how-to/anomalies.md, how-to/many-data-sets.md, how-to/before-a-device.md]
  - Guide: [verdict.md, splits.md, tables.md, models.md, least-squares.md, backends.md, forecasting.md, studies.md]
  - Results: [atlas.md, benchmarks.md, reproductions.md]
  - Reference: [reference.md, api.md, formats.md, architecture.md]
