# `make book` executes the notebooks and stages them beside these files; see scripts/book.
title: From Grid Search to Adam
author: the authors of From Grid Search to Adam
copyright: "2027"
only_build_toc_files: true
execute:
  execute_notebooks: "off"
parse:
  myst_enable_extensions: [colon_fence, dollarmath]
  myst_dmath_double_inline: true
sphinx:
  local_extensions:
    course_site: extensions
  config:
    # The site has its own theme, so it leaves out the extensions that serve Jupyter Book's.
    extensions:
      - myst_nb
      - sphinx_external_toc
      - sphinx.ext.autodoc
      - sphinx.ext.napoleon
      - course_site
    html_theme: course
    html_theme_options: {}
    html_math_renderer: katex
    html_favicon: _static/favicon.svg
    html_extra_path: [_extra]
    html_copy_source: false
    html_use_index: false
    html_domain_indices: false
    html_permalinks_icon: "#"
    default_role: code
    autodoc_typehints: none
    autodoc_member_order: bysource
    add_module_names: false
    napoleon_use_ivar: true
    toc_object_entries: false
    myst_heading_anchors: 3
    nb_ipywidgets_js: {}
    nb_code_prompt_show: Show the code
    nb_code_prompt_hide: Hide the code
