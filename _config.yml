title: "cuelearn: learning, deciding and measuring speech categories"
author: the cuelearn project
copyright: "2027"
only_build_toc_files: true
exclude_patterns: [".*", "**/.ipynb_checkpoints", _build, build, course, docs, tests, benchmarks]

execute:
  execute_notebooks: "off" # the site is built from saved outputs; nbval proves them current

parse:
  myst_enable_extensions: [dollarmath, amsmath]

sphinx:
  local_extensions:
    booktools.extension: .
  config:
    # Listed in full to leave out Jupyter Book's Thebe, which needs a network.
    extensions:
      - myst_nb
      - jupyter_book
      - sphinx_book_theme
      - sphinx_comments
      - sphinx_copybutton
      - sphinx_external_toc
      - sphinx.ext.autodoc
      - sphinx.ext.napoleon
      - sphinx-mathjax-offline
      - booktools.extension
    myst_heading_anchors: 3
    nb_merge_streams: true
    default_role: literal
    add_module_names: false
    autodoc_typehints: none
    autodoc_preserve_defaults: true
    autodoc_member_order: bysource
    napoleon_use_ivar: true
    napoleon_use_rtype: false
    toc_object_entries_show_parents: hide
    html_context:
      default_mode: auto
    html_theme_options:
      home_page_in_toc: true
      extra_footer: Text and figures CC BY 4.0; code MIT.
      search_bar_text: Search this book
      logo:
        text: cuelearn
